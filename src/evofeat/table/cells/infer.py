"""The type of a column of a file, judged from all of its cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats
from evofeat.table.cells.column import (
    Cells,
    as_numbers,
    note_missing,
    parse_cells,
    without_markers,
)
from evofeat.table.cells.dates import are_dates
from evofeat.table.cells.numbers import (
    ALWAYS_MISSING,
    Number,
    any_number,
    any_quantity,
    are_codes,
    is_currency,
    is_missing,
    most_choices,
    unit_key,
)
from evofeat.table.column_types import FEW_LEVELS, STRAY_SHARE, are_ids
from evofeat.table.grid import Declared, Grid, Notes, listed, pasted, shown
from evofeat.table.levels import folded

_LEVELS_LIKE_MISSING = {"na", "n/a", "nan", "null", "-", "--", "–", "—", "."}
_SHORT_FORMS = {"y": "yes", "n": "no", "m": "male", "f": "female"}
_SHORT_FORMS |= {"pos": "positive", "neg": "negative"}
_FEW_AMOUNTS = 4
_RANK = re.compile(r"\d+(th|[A-Za-z])")  # 4th, 30s or 5G
_GENOTYPE = re.compile(r"([a-z])\1")


def number_column(name: str, values: Floats, grid: Grid, missing: Collection[str]) -> np.ndarray:
    """Integers where every row has one, so that class labels come back as they were written."""
    values = without_markers(values, missing, grid.style.decimal)
    if name in grid.zero_padded:
        grid.notes.add(
            f"Column {shown(name)}: {shown(grid.zero_padded[name])} is read as a number; "
            "--categorical keeps the zeros of ids and codes."
        )
    if not all((part == np.rint(part)).all() for part in (values[:100], values)):
        return values
    largest = np.abs(values).max()
    if 2**53 <= largest < 2**64:
        grid.notes.add(
            f"Column {shown(name)}: numbers keep only 15 digits; --categorical keeps ids whole."
        )
    return values.astype(np.int64) if largest < 2**53 else values


def typed_column(cells: Cells, declared: Declared, grid: Grid, missing: Collection[str]) -> Any:
    """Numbers, Booleans, times, a categorical, or plain text where no model can use it."""
    if declared.kind == "levels":
        return _declared_levels(cells, declared, missing)
    counts = dict(zip(cells.distinct, cells.counts.tolist(), strict=True))
    filled = {
        cell: n for cell, n in counts.items() if cell not in ALWAYS_MISSING and cell not in missing
    }
    if declared.kind == "categorical":
        _note_levels_like_missing(cells, filled, grid.notes)
        return _categorical(cells, {cell: cell for cell in filled})
    if declared.kind == "date":
        return _times(cells, filled, declared.date_format)[0]
    parsed = [cell for cell in filled if not is_missing(cell)]
    if declared.kind == "any" and are_dates(parsed):
        times, is_complete = _times(cells, set(parsed), "ISO8601")
        return times if is_complete else _plain_text(cells, set(parsed))
    numbers = parse_cells(cells, grid.style, missing)
    are_lists = most_choices(parsed) > (2 if grid.style.decimal == "," else 1)
    if declared.kind == "number" or (
        declared.kind == "any" and not are_lists and _is_numeric(numbers.numbers, counts)
    ):
        name = pasted(cells.name)
        remedy = (
            f"; if the column holds categories or ids, pass --categorical {name} or --drop {name}"
        )
        return number_column(cells.name, as_numbers(cells, numbers, grid, remedy), grid, missing)
    if parsed and all(cell.lower() in ("true", "false") for cell in parsed):
        truths = [cell.lower() == "true" if cell in parsed else None for cell in cells.distinct]
        column = pd.array(truths, dtype="boolean")[cells.codes]
        return column if None in truths else column.to_numpy(bool)
    if are_ids(filled, sum(filled.values())):
        return _plain_text(cells, filled)
    _note_doubts(cells, filled, grid.notes)
    return _categorical(cells, _one_spelling(cells.name, filled, grid.notes))


def _is_numeric(parsed: Mapping[str, Number | None], counts: Mapping[str, int]) -> bool:
    """Whether the column is meant as numbers, so that any text in it is a fault."""
    plain = {cell: any_number(cell) for cell in parsed}
    words = [cell for cell, value in plain.items() if value is None]
    if not words:
        return True
    if len(parsed) > FEW_LEVELS and are_codes(parsed):
        return False
    rows, word_rows = (sum(counts[cell] for cell in cells) for cells in (parsed, words))
    if word_rows <= max(STRAY_SHARE * rows, rows > 2):
        return True
    dressed = [number for number in map(any_quantity, words) if number]
    if len({unit_key(number.symbol) for number in dressed}) > 3:
        dressed = []
    values = [value for value in plain.values() if value is not None]
    values += [number.value for number in dressed if not number.is_bound]
    others = len(words) - len(dressed)
    if len(values) <= others or not values:
        return False
    if not others and all(is_currency(number.symbol) for number in dressed):
        return True
    # A few whole numbers with words, units or bounds, such as 2, 4, >4 or 36 months, are levels.
    units = {unit_key(number.symbol) for number in dressed} - {""}
    is_uniform = not others and len(units) < 2 and not any(map(_RANK.fullmatch, words))
    is_uniform &= not units or not any(plain.values())
    is_varied = len(values) > (_FEW_AMOUNTS if is_uniform else FEW_LEVELS)
    return is_varied or not all(value.is_integer() for value in values)


def _note_levels_like_missing(cells: Cells, filled: Collection[str], notes: Notes) -> None:
    like_missing = [cell for cell in filled if cell.lower() in _LEVELS_LIKE_MISSING]
    if like_missing and "+" not in filled:  # beside +, a dash is a minus
        notes.add(
            f"Column {shown(cells.name)}: {listed(like_missing)} is a level; "
            f"if it is a gap, pass --missing {pasted(f'{cells.name}={like_missing[0]}')}."
        )


def _note_doubts(cells: Cells, filled: Mapping[str, int], notes: Notes) -> None:
    column = f"Column {shown(cells.name)}"
    note_missing(cells.name, [cell for cell in cells.distinct if cell not in filled], notes)
    _note_levels_like_missing(cells, filled, notes)
    words = [cell for cell in filled if any_number(cell) is None]
    word_rows = sum(filled[cell] for cell in words)
    if most_choices(filled) > 1:
        longest = shown(max(filled, key=len))
        notes.add(f"{column} is read as categories, since it holds lists such as {longest}.")
    elif 2 * word_rows <= sum(filled.values()) or 2 * len(words) < len(filled):
        notes.add(f"{column} is read as categories, since it holds {listed(words)}.")
    spelt = {folded(cell): cell for cell in words}
    for short, word in _SHORT_FORMS.items():
        if short in spelt and word in spelt:
            notes.add(
                f"{column}: {shown(spelt[short])} and {shown(spelt[word])} are two levels; "
                "if they mean the same, write them alike."
            )


def _one_spelling(name: str, counts: Mapping[str, int], notes: Notes) -> dict[str, str]:
    """Each spelling's level: the commonest of those that differ only in case or spacing."""
    groups = defaultdict(list)
    for cell in counts:
        groups[folded(cell)].append(cell)
    level_of: dict[str, str] = {}
    for key, spellings in groups.items():
        if _GENOTYPE.fullmatch(key) and key.title() in spellings:  # AA, Aa and aa
            level_of |= {cell: cell for cell in spellings}
            continue
        level = max(spellings, key=lambda cell: (counts[cell], -len(cell), cell))
        level_of |= dict.fromkeys(spellings, level)
    if merged := [f"{shown(cell)} as {shown(to)}" for cell, to in level_of.items() if cell != to]:
        more = f" and {len(merged) - 5} more" if len(merged) > 5 else ""
        notes.add(
            f"Column {shown(name)}: read {', '.join(merged[:5])}{more}; "
            "--categorical keeps spellings apart."
        )
    return level_of


def _categorical(cells: Cells, level_of: Mapping[str, str]) -> pd.Categorical:
    return _coded(cells, level_of, sorted(set(level_of.values())))


def _coded(cells: Cells, level_of: Mapping[str, str], levels: list[str]) -> pd.Categorical:
    position = {level: code for code, level in enumerate(levels)}
    codes = [position[level_of[cell]] if cell in level_of else -1 for cell in cells.distinct]
    return pd.Categorical.from_codes(np.array(codes)[cells.codes], levels)


def _declared_levels(cells: Cells, declared: Declared, missing: Collection[str]) -> pd.Categorical:
    levels = {level: level for level in declared.levels if level not in missing}
    for cell in cells.distinct:
        if cell != declared.missing and cell not in levels and cell not in missing:
            raise cells.error(cell, f"is not among the declared levels {listed(list(levels))}.")
    return _coded(cells, levels, list(levels))


def _plain_text(cells: Cells, filled: Collection[str]) -> pd.Series:
    texts = np.array([cell if cell in filled else None for cell in cells.distinct], dtype=object)
    return pd.Series(texts[cells.codes])


def _times(cells: Cells, filled: Collection[str], pattern: str) -> tuple[Any, bool]:
    """The cells as times in UTC, and whether each filled one fits the pattern."""
    texts = [cell if cell in filled else None for cell in cells.distinct]
    try:
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True).tz_localize(None)
    except (ValueError, re.error):
        times = pd.DatetimeIndex([pd.NaT] * len(texts))
    return times[cells.codes], times.notna().sum() == len(filled)
