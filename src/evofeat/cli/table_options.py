"""The options by which every command reads a table."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from evofeat.errors import EvofeatError
from evofeat.table.options import ReadOptions

_MOST_SKIPPED = 1_000_000


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, ARFF, Excel, ODS, Parquet, SPSS, Stata or SAS file, - for standard input, "
        "or example:loans.",
        show_default=False,
    ),
]
Target = Annotated[str | None, _option("COL", "The column to predict. By default the last.")]
Drop = Annotated[list[str] | None, _option("COL", "A column to leave out. Repeatable.")]
Group = Annotated[str | None, _option("COL", "Rows alike in this column stay in one fold.")]
Weight = Annotated[str | None, _option("COL", "A column of how often each row counts.")]

_OPTIONS = {
    "separator": Annotated[str | None, _option("MARK", "comma, semicolon, tab, pipe or space.")],
    "decimal": Annotated[str | None, _option("MARK", "The decimal mark: point or comma.")],
    "encoding": Annotated[str | None, _option("NAME", "Such as utf-8 or cp1252.")],
    "header": Annotated[bool | None, _option("", "Whether the table starts with column names.")],
    "header_rows": Annotated[int | None, _option("N", "How many rows the column names take.")],
    "skip": Annotated[list[str] | None, _option("LINES", "Lines to leave out, such as 1-3,10.")],
    "sheet": Annotated[str | None, _option("NAME", "A workbook's sheet, by name or number.")],
    "missing": Annotated[list[str] | None, _option("[COL=]TEXT", "A marker of a gap. Repeatable.")],
    "dates": Annotated[str | None, _option("ORDER", "day-first, month-first or year-first.")],
    "categorical": Annotated[
        list[str] | None, _option("COL", "A column of levels, as written. Repeatable.")
    ],
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the reading options in place of the command's parameter ``reading``."""

    @functools.wraps(command)
    def wrapper(*args: Any, **given: Any) -> None:
        chosen = {name: given.pop(name, None) for name in _OPTIONS}
        chosen["skip"] = _line_numbers(chosen["skip"] or ())
        chosen["missing"] = tuple(marker.strip() for marker in chosen["missing"] or ())
        chosen["categorical"] = tuple(chosen["categorical"] or ())
        command(*args, **given, reading=ReadOptions(**chosen))

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "reading"] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _line_numbers(given: Iterable[str]) -> frozenset[int]:
    lines: set[int] = set()
    for part in filter(None, ",".join(given).split(",")):
        match = re.fullmatch(r" *([1-9]\d{0,11})(?:-(\d{1,12}))? *", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(span) <= _MOST_SKIPPED:
            raise EvofeatError(f"--skip takes line numbers from 1, such as 1-3,10, not {part!r}.")
        lines.update(span)
    return frozenset(lines)
