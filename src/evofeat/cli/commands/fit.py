"""`evofeat fit`."""

import shlex
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import (
    Checkpoint,
    Cluster,
    Decreasing,
    Exposure,
    FollowUp,
    Functions,
    Horizons,
    Increasing,
    Jobs,
    Json,
    Learner,
    MaxEffects,
    Positive,
    Require,
    Seed,
    Settings,
    Special,
    TaskName,
    Time,
    Units,
    WeightKind,
)
from evofeat.cli.table_options import Data, Drop, Group, Target, Weight, with_reading_options
from evofeat.errors import EvofeatError
from evofeat.table.options import ReadOptions

Method = Annotated[str, typer.Option(metavar="NAME", help="evo, gap, kaizen, genetic-tree or c45.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="Predict the positive class from this probability upwards."),
]
Folds = Annotated[
    int | None,
    typer.Option(
        metavar="K",
        min=0,
        help="Folds of the held-out estimate: 0 skips it, and 1 holds out one part. By default "
        "5, or 1 for a large table.",
    ),
]
Test = Annotated[
    str | None, typer.Option(metavar="DATA", help="Score on this labelled file in place of folds.")
]
SplitBy = Annotated[
    str | None,
    typer.Option(metavar="COL", help="Hold out the latest rows by this date or number."),
]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="The folder for model.json and report.html.")
]


@with_reading_options
def fit(
    context: typer.Context,
    data: Data,
    target: Target = None,
    method: Method = "evo",
    learner: Learner = None,
    settings: Settings = None,
    task: TaskName = None,
    exposure: Exposure = None,
    follow_up: FollowUp = None,
    horizons: Horizons = None,
    max_effects: MaxEffects = None,
    increasing: Increasing = None,
    decreasing: Decreasing = None,
    require: Require = None,
    special: Special = None,
    units: Units = None,
    functions: Functions = None,
    drop: Drop = None,
    group: Group = None,
    weight: Weight = None,
    weight_kind: WeightKind = None,
    positive: Positive = None,
    threshold: Threshold = None,
    folds: Folds = None,
    test: Test = None,
    split_by: SplitBy = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    time: Time = None,
    checkpoint: Checkpoint = None,
    cluster: Cluster = None,
    out: Out = Path("evofeat-out"),
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Search for a model, save it, and say how well it does on new rows."""
    started = monotonic()
    designs = {"--folds": folds, "--test": test, "--split-by": split_by}
    if len(given := [name for name, value in designs.items() if value is not None]) > 1:
        raise EvofeatError(f"Give either {given[0]} or {given[1]}, not both.")
    with importing():
        from evofeat.cli.partner import partners

        # Before the slow imports, so that both processes make them at once.
        pair = context.with_resource(partners(1 if folds == 0 or cluster else jobs))

        from evofeat.cli.constraints import Constraints
        from evofeat.cli.decision import Decision
        from evofeat.cli.fitting import Fitting, Request
        from evofeat.cli.methods import Methods
        from evofeat.cli.reading import read_test_file, read_training
        from evofeat.evaluation.fits.workers import back_end
        from evofeat.table.datasets.training import Roles

    methods, decision = (
        Methods.of([method], learner, settings or [], seed, jobs),
        Decision(positive, threshold),
    )
    task = task or methods.implied_task(exposure or follow_up)
    roles = Roles(
        target,
        drop or (),
        group,
        weight,
        task,
        exposure,
        follow_up,
        positive,
        special or (),
        methods.takes_dates,
        split_by,
    )
    rows, table = read_training(data, reading, roles, horizons)
    constraints = Constraints(
        max_effects, increasing, decreasing, require, weight_kind, horizons, units, functions
    )
    options = constraints.settings(table, decision.is_of_first_class(rows.target))
    estimator, test_rows = methods.estimators(rows.target.task, **options)[method], None
    if test is not None:
        test_rows, table = read_test_file(test, reading, table, rows.target, positive)
    command = shlex.join(["evofeat", *(context.obj or ())])
    request = Request(decision, folds, seed, jobs, pair, time, checkpoint, out, command, started)
    fitting = Fitting(estimator, rows, table, test_rows, request)
    with back_end(cluster):
        fitting.run(as_json)
