"""`evofeat inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from evofeat.cli.options import (
    Exposure,
    FollowUp,
    Json,
    Positive,
    Special,
    TaskName,
)
from evofeat.cli.output import print_json
from evofeat.cli.table_options import Data, Drop, Group, Target, Weight, with_reading_options
from evofeat.escaping import printable
from evofeat.table.options import DECIMALS, SEPARATORS, ReadOptions

if TYPE_CHECKING:
    from evofeat.table.datasets.account import Account, ColumnAccount

_MARK_NAMES = {mark: name for name, mark in (SEPARATORS | DECIMALS).items()}
_LEVELS_SHOWN = 6
_WIDEST_CELL = 40


@with_reading_options
def inspect(
    data: Data,
    target: Target = None,
    drop: Drop = None,
    group: Group = None,
    weight: Weight = None,
    task: TaskName = None,
    exposure: Exposure = None,
    follow_up: FollowUp = None,
    positive: Positive = None,
    special: Special = None,
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a file is read, and what looks wrong."""
    from evofeat.table.datasets.training import Roles, read_training_table

    roles = Roles(
        target, drop or (), group, weight, task, exposure, follow_up, positive, special or ()
    )
    account = read_training_table(data, reading, roles).account
    if as_json:
        print_json(account)
    else:
        print("\n".join(map(printable, _lines(account))))


def _lines(account: Account) -> Iterator[str]:
    yield from _aligned([(name, value) for name, value in _facts(account).items() if value])
    yield ""
    heading = ("Column", "Type", "Role", "Gaps", "Values")
    yield from _aligned([heading, *map(_column_row, account.columns)])
    shares = [(name, f"{n:,}", f"{n / account.rows:.1%}") for name, n in account.classes.items()]
    if shares:
        yield ""
        noun = "Class" if account.task == "classes" else "Value"
        yield from _aligned([(f"{noun} of {account.target}", "Rows", "Share"), *shares])
    for title, sentences in (("Notes", account.notes), ("Warnings", account.warnings)):
        if sentences:
            yield from ("", title, *(f"- {sentence}" for sentence in sentences))


def _facts(account: Account) -> dict[str, str | None]:
    has_dialect = bool(account.separator or account.sheet)
    header = f"line {account.header_line}" if account.header_line else "none"
    unlabelled = f", and {account.unlabelled_rows:,} without a label"
    return {
        "File": account.source,
        "Format": ", ".join(filter(None, [account.format, account.compression])),
        "Sheet": account.sheet,
        "Encoding": account.encoding,
        "Separator": _MARK_NAMES.get(account.separator or "", account.separator),
        "Decimal mark": _MARK_NAMES[account.decimal] if has_dialect else None,
        "Header": header if has_dialect else None,
        "Rows": f"{account.rows:,}{unlabelled if account.unlabelled_rows else ''}",
        "Task": account.task,
    }


def _column_row(column: ColumnAccount) -> tuple[str, ...]:
    if column.levels:
        shown = [f"{level} ({n:,})" for level, n in column.levels.items()][:_LEVELS_SHOWN]
        rest = column.distinct - len(shown)
        values = ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")
    elif column.minimum is not None:
        values = f"{column.minimum:.10g} to {column.maximum:.10g}"
    else:
        values = f"{column.distinct:,} different" if column.distinct else ""
    gaps = "" if column.type == "unread" else f"{column.gaps:,}"
    return column.name, column.type, column.role, gaps, values


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    from rich.cells import cell_len

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_CELL, max(map(cell_len, cells))) for cells in zip(*rows, strict=True)]
    for row in rows:
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        yield "  ".join(padded).rstrip()
