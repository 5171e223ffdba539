"""`evofeat export`: a saved model as code or markup."""

import io
import sys
from typing import Annotated

import typer

from evofeat.cli.options import ModelPath


def export(
    model: ModelPath,
    to: Annotated[str, typer.Option(metavar="python|sql|latex|dot", help="The language.")],
    dialect: Annotated[
        str | None,
        typer.Option(metavar="sqlite|duckdb|postgres", help="The SQL engine; by default sqlite."),
    ] = None,
    table: Annotated[
        str, typer.Option(metavar="NAME", help="The table or view that the SQL reads.")
    ] = "data",
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A column, such as a key, that the SQL passes through."),
    ] = None,
) -> None:
    """Write a model as Python, SQL, LaTeX or DOT, to use without evofeat."""
    from evofeat.export import targets
    from evofeat.model.file import load_model

    text = targets.export(load_model(model)[0], to, dialect, table, keep or ())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Python, LaTeX and Graphviz read UTF-8, and a level can hold a line end.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    sys.stdout.write(text)
