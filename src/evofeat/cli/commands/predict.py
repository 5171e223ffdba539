"""`evofeat predict`."""

from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import ModelPath
from evofeat.cli.piecewise import Keep, computed_csv, print_whole
from evofeat.cli.table_options import Data, with_reading_options
from evofeat.table.options import ReadOptions

Proba = Annotated[bool, typer.Option("--proba", help="Add the probability of each class.")]
Explain = Annotated[
    bool, typer.Option("--explain", help="Add the formula values and the reasons for each row.")
]
Interval = Annotated[
    float | None,
    typer.Option(metavar="P", help="Add the ends between which this share of outcomes fall."),
]


@with_reading_options
def predict(
    model: ModelPath,
    data: Data,
    proba: Proba = False,
    interval: Interval = None,
    explain: Explain = False,
    keep: Keep = None,
    *,
    reading: ReadOptions,
) -> None:
    """Print a model's prediction for each row, in order, as CSV."""
    with importing():
        from evofeat.cli.predictions import Predictions
        from evofeat.model.file import load_model

    columns = Predictions(load_model(model)[0], proba, interval, explain)
    print_whole(computed_csv(data, reading, *columns.inputs(), columns.compute, keep or ()))
