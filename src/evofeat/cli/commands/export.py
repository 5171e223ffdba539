"""`evofeat export`: a saved model as code or markup."""

import sys
from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import ModelPath
from evofeat.cli.output import write_for_programs


def export(
    model: ModelPath,
    to: Annotated[
        str, typer.Option(metavar="python|sql|latex|dot|calculator", help="The language.")
    ],
    dialect: Annotated[
        str | None,
        typer.Option(metavar="sqlite|duckdb|postgres", help="The SQL engine; by default sqlite."),
    ] = None,
    table: Annotated[
        str, typer.Option(metavar="NAME", help="The table or view that the SQL reads.")
    ] = "data",
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="A column, such as a key, that the SQL passes through. Repeatable."
        ),
    ] = None,
    reasons: Annotated[
        int, typer.Option(metavar="N", help="Have the SQL name each row's N strongest reasons.")
    ] = 0,
) -> None:
    """Print a model as Python, SQL, LaTeX, DOT or a calculator in one HTML page."""
    with importing():
        from evofeat.export import targets
        from evofeat.model.file import load_model

        # The export imports what its language needs.
        text = targets.export(load_model(model)[0], to, dialect, table, keep or (), reasons)
    write_for_programs()
    sys.stdout.write(text)
