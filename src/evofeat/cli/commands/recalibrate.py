"""`evofeat recalibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from evofeat.cli.commands.evaluate import Target
from evofeat.cli.importing import importing
from evofeat.cli.options import ModelPath
from evofeat.cli.output import tell_notes
from evofeat.cli.table_options import Data, Weight, with_reading_options
from evofeat.errors import EvofeatError
from evofeat.escaping import printable
from evofeat.storage import check_writable
from evofeat.table.options import ReadOptions

Out = Annotated[Path, typer.Option(metavar="FILE", help="Where to save the new model.")]
KeepSlope = Annotated[
    bool, typer.Option("--keep-slope", help="Change only the intercept, as suits a small sample.")
]


@with_reading_options
def recalibrate(
    model: ModelPath,
    data: Data,
    out: Out,
    keep_slope: KeepSlope = False,
    target: Target = None,
    weight: Weight = None,
    *,
    reading: ReadOptions,
) -> None:
    """Adapt a saved model to new rows: the same effects, with a new intercept and slope."""
    with importing():
        from evofeat.cli.reading import read_rows_for
        from evofeat.cli.recalibration_text import cautions, recalibration_text
        from evofeat.evaluation.validation.recalibration import check_recalibrates, recalibrated
        from evofeat.model.file import load_model, save_model
        from evofeat.table.datasets.labelled import ScoringRoles

    fitted, settings = load_model(model)
    check_recalibrates(fitted)
    if out.exists() and any(
        Path(given).exists() and out.samefile(given) for given in (model, data)
    ):
        raise EvofeatError(f"--out would replace {out}, which is an input. Name another file.")
    check_writable(out)
    rows = read_rows_for(fitted, data, reading, ScoringRoles(target, weight=weight))[0]
    result = recalibrated(fitted, rows, keep_slope)
    save_model(result.model, settings, out)
    tell_notes([], cautions(result, rows))
    print(recalibration_text(fitted, result, rows), printable(f"Saved {out}"), sep="\n\n")
