"""`evofeat evaluate`."""

import hashlib
import shlex
from pathlib import Path
from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import Json, ModelPath
from evofeat.cli.output import print_json, tell_notes
from evofeat.cli.table_options import Data, Weight, with_reading_options
from evofeat.escaping import printable
from evofeat.storage import check_writable, write_atomically
from evofeat.table.options import ReadOptions

By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COL",
        help="Also score each level of this column, each period as in date:quarter, or each band "
        "as in age:40,60. Repeatable.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write a report, validation.html, to this folder."),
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
    context: typer.Context,
    model: ModelPath,
    data: Data,
    by: By = None,
    target: Target = None,
    group: Group = None,
    weight: Weight = None,
    out: Out = None,
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Validate a saved model on labelled rows: scores, calibration, groups and drift."""
    with importing():
        from evofeat.cli.outputs import check_folder
        from evofeat.cli.reading import read_rows_for
        from evofeat.evaluation.validation.assessment import assess
        from evofeat.model.file import load_model
        from evofeat.table.datasets.labelled import ScoringRoles

    fitted, settings = load_model(model)
    report = None if out is None else out / "validation.html"
    if report:
        check_folder(report.parent)
        check_writable(report)
    rows, table = read_rows_for(
        fitted, data, reading, ScoringRoles(target, group, weight, by or ())
    )
    assessment = assess(fitted, rows, table.groupings, settings.get("class_weight"))
    tell_notes([], assessment.notes)
    if report:
        with importing():
            from evofeat.report.validation import validation_html

        command = shlex.join(["evofeat", *(context.obj or ())])
        facts = {"Command": command, "Model": str(model), "Data": data}
        facts["The model's SHA-256"] = hashlib.sha256(model.read_bytes()).hexdigest()
        html = validation_html(assessment, fitted.points(rows.X), facts, table.notes)
        write_atomically(report, html.encode(errors="backslashreplace"))
    if as_json:
        print_json(assessment.to_dict() | {"report_file": report})
    else:
        print(assessment, *[printable(f"Saved {report}")] * bool(report), sep="\n\n")
