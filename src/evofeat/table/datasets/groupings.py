"""The groups that `--by` names: a column's levels, the periods of a date, or bands of a number."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from evofeat.arrays import Ints
from evofeat.errors import EvofeatError, suggestion
from evofeat.table.cells.column import Cells
from evofeat.table.cells.date_columns import as_dates, settled_order
from evofeat.table.cells.dates import are_dates
from evofeat.table.cells.numbers import any_number, is_missing
from evofeat.table.datasets.by_schema import SchemaReader
from evofeat.table.levels import folded, level_text
from evofeat.table.read import find_column

MOST_GROUPS = 200
NO_LEVEL = "(missing)"

_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_FEW_PERIODS = 16
_EIGHT_DIGITS = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)$")


@dataclass(frozen=True)
class Grouping:
    """`codes` holds each row's position among the `names` of the groups."""

    title: str
    names: list[str]
    codes: Ints
    are_periods: bool = False

    def take(self, rows: np.ndarray) -> "Grouping":
        return Grouping(self.title, self.names, self.codes[rows], self.are_periods)

    def members(self) -> dict[str, Ints]:
        """The rows of each group that has any."""
        rows_of = pd.Series(self.codes).groupby(self.codes).indices
        return {self.names[code]: rows for code, rows in rows_of.items()}


class By(NamedTuple):
    """The option as `given`: a `column`, and after a colon any `rule`, a period or some cuts."""

    given: str
    column: str
    rule: str = ""

    @classmethod
    def of(cls, given: str, names: list[str]) -> "By":
        column, colon, rule = given.rpartition(":")
        if given in names or not colon:
            return cls(given, find_column(given, names, "--by"))
        return cls(given, find_column(column, names, "--by"), rule.strip())


def grouping_of(by: By, cells: Cells, reader: SchemaReader) -> Grouping:
    is_dated = len(cells.distinct) > MOST_GROUPS and are_dates(cells.distinct)
    if by.rule.lower() in _PERIODS or (is_dated and not by.rule):
        grouping = _periods(by, cells, reader.missing(by.column), reader.date_order(by.column))
    else:
        grouping = _bands(by, cells, reader) if by.rule else _levels(by, cells)
    if (count := len(np.unique(grouping.codes))) > MOST_GROUPS:
        remedy = "Take a longer period" if by.rule else "Cut it into bands"
        example = "year" if by.rule else "40,60"
        raise EvofeatError(
            f"Column {by.column!r} has {count:,} different values, and --by takes at most "
            f"{MOST_GROUPS}. {remedy}, as in --by '{by.column}:{example}'."
        )
    return grouping


def _levels(by: By, cells: Cells) -> Grouping:
    """Each under the first of its spellings, and in order of number if they all are one."""
    first: dict[str, str] = {}
    keys = [folded(cell) for cell in cells.distinct]
    for code in pd.unique(cells.codes):
        first.setdefault(keys[code], cells.distinct[code] or NO_LEVEL)
    ordered = sorted(first.keys() - {""})
    as_numbers = pd.to_numeric(np.array(ordered, dtype=object), errors="coerce")
    if not np.isnan(as_numbers.astype(float)).any():
        ordered = [ordered[position] for position in np.argsort(as_numbers, kind="stable")]
    ordered += [""] * ("" in first)
    codes = pd.Index(ordered).get_indexer(pd.Index(keys))[cells.codes]
    return Grouping(by.given, [first[key] for key in ordered], codes, are_dates(cells.distinct))


def _periods(by: By, cells: Cells, missing: Collection[str], order: str | None) -> Grouping:
    """Without a rule, the shortest of which there are only a few."""
    known = [
        j for j, cell in enumerate(cells.distinct) if not (cell in missing or is_missing(cell))
    ]
    texts = [_EIGHT_DIGITS.sub(r"\1-\2-\3", cells.distinct[j]) for j in known]
    texts = [text if any_number(text) is None else "" for text in texts]
    order = settled_order(by.column, texts, order)
    moments = pd.DatetimeIndex(as_dates(pd.Series(texts, dtype=object), order))
    if moments.hasnans:
        fault = "is no date. Write it as in 2024-01-31, or leave it empty."
        raise cells.error(cells.distinct[known[moments.isna().argmax()]], fault)
    for period in [by.rule.lower()] if by.rule else _PERIODS:
        positions, periods = pd.factorize(moments.to_period(_PERIODS[period]), sort=True)
        if len(periods) <= _FEW_PERIODS:
            break
    codes = np.full(len(cells.distinct), len(periods))
    codes[known] = positions
    return Grouping(by.given, [*map(str, periods), NO_LEVEL], codes[cells.codes], True)


def _bands(by: By, cells: Cells, reader: SchemaReader) -> Grouping:
    cuts = np.unique(pd.to_numeric(by.rule.split(","), errors="coerce"))
    if not np.isfinite(cuts).all():
        raise EvofeatError(
            f"After the colon, --by takes a period ({', '.join(_PERIODS)}) or cuts such as 40,60, "
            f"not {by.rule!r}.{suggestion(by.rule, _PERIODS)}"
        )
    values, texts = reader.numbers(cells), [level_text(cut) for cut in cuts.tolist()]
    inner = (f"{low} to under {high}" for low, high in pairwise(texts))
    names = [f"under {texts[0]}", *inner, f"{texts[-1]} or more", NO_LEVEL]
    codes = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values, side="right"))
    return Grouping(by.given, names, codes)
