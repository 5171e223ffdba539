"""`evofeat evaluate`."""

from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import Json, ModelPath
from evofeat.cli.output import print_json, tell_notes
from evofeat.cli.table_options import Data, Weight, with_reading_options
from evofeat.table.options import ReadOptions

By = Annotated[
    str | None, typer.Option(metavar="COL", help="Also score each level of this column.")
]
Target = Annotated[
    str | None, typer.Option(metavar="COL", help="The labels. By default the model's target.")
]
Group = Annotated[
    str | None,
    typer.Option(metavar="COL", help="Rows alike in this column count as one in the intervals."),
]


@with_reading_options
def evaluate(
    model: ModelPath,
    data: Data,
    by: By = None,
    target: Target = None,
    group: Group = None,
    weight: Weight = None,
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a saved model on labelled rows, with 95% intervals."""
    with importing():
        from evofeat.cli.reading import read_rows_for
        from evofeat.evaluation.assessment import assess
        from evofeat.model.file import load_model
        from evofeat.table.datasets.labelled import ScoringRoles

    fitted, roles = load_model(model)[0], ScoringRoles(target, group, weight, by)
    rows, texts = read_rows_for(fitted, data, reading, roles)
    assessment = assess(fitted, rows, None if by is None else texts[by])
    tell_notes([], assessment.notes)
    if as_json:
        print_json(assessment.to_dict())
    else:
        print(assessment)
