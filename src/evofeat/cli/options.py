"""The options and exit statuses that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from evofeat.errors import EvofeatError

USERS_MISTAKE = 2
INTERRUPTED = 130


def _checked_time(seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds < math.inf:
        raise EvofeatError(f"--time must be a number of seconds, at least 0, not {seconds:g}.")
    return seconds


def _checked_model(path: Path) -> Path:
    if (path / "model.json").is_file():
        raise EvofeatError(f"{path} is a folder. Name the model in it: {path / 'model.json'}")
    return path


ModelPath = Annotated[
    Path,
    typer.Argument(metavar="MODEL", callback=_checked_model, help="A model.json that `fit` wrote."),
]
Learner = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The model on the formulas. For evo: additive, linear, scorecard, tree or equation. "
        "For gap: c45, knn, bayes, cart or auto.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the method. Repeatable."),
]
Seed = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="One seed gives one result.")
]
Jobs = Annotated[int, typer.Option(metavar="N", help="How many cores to use; -1 is all.")]
Time = Annotated[
    float | None,
    typer.Option(
        "--time", metavar="SECONDS", callback=_checked_time, help="Finish in about this time."
    ),
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Keep progress here. The same command then resumes."),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, on a trusted network, for the folds."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]
Horizons = Annotated[
    list[float] | None,
    typer.Option("--horizon", metavar="T", help="A time at which to give survival. Repeatable."),
]
MaxEffects = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="At most this many effects.")
]
Increasing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COL",
        help="The prediction, risk or positive class's probability never falls as this column "
        "rises. Repeatable.",
    ),
]
Decreasing = Annotated[
    list[str] | None, typer.Option(metavar="COL", help="The same, but it never rises. Repeatable.")
]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="A column that always has its own effect. Repeatable."),
]
Special = Annotated[
    list[str] | None,
    typer.Option(metavar="[COL=]VALUE", help="A code that is no quantity, such as -9. Repeatable."),
]
Units = Annotated[
    list[str] | None,
    typer.Option(
        "--unit", metavar="COL=UNIT", help="A column's or the target's unit, as v=m/s. Repeatable."
    ),
]
Functions = Annotated[
    list[str] | None,
    typer.Option(
        "--function",
        metavar="NAME(X)=FORMULA",
        help="An operator of your own, as 'bmi(w, h) = w / h^2'. Repeatable.",
    ),
]
WeightKind = Annotated[
    str | None,
    typer.Option(
        metavar="frequency|sampling",
        help="Whether --weight counts repeats of a row (the default), or whom it stands for.",
    ),
]
TaskName = Annotated[
    str | None,
    typer.Option(
        "--task",
        metavar="NAME",
        help="classes, regression, counts or survival. By default told from the target.",
    ),
]
Exposure = Annotated[
    str | None,
    typer.Option(metavar="COL", help="For counts: how long, or how many, were at risk."),
]
FollowUp = Annotated[
    str | None,
    typer.Option(metavar="COL", help="For survival: the time to the event, or to censoring."),
]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL",
        help="The class to detect, by default the second of two; or the value that marks an event.",
    ),
]
