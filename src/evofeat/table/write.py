"""CSV whose text stays text in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

# What a spreadsheet would run. Numbers, and signs alone as in the classes + and -, are harmless.
_FORMULA = re.compile(r"(?![+-]+$|[+-]?[\d.,]+(?:[eE][+-]?\d+)?$)(?:[\t\r]|\s*[=+\-@＝＋－＠])")
# A spreadsheet set to another locale parts cells at semicolons or tabs.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_header(names: Iterable[str]) -> str:
    return ",".join(map(_cell, names)) + "\n"


def csv_rows(columns: Sequence[Any]) -> str:
    """Columns of equal length as lines. Floats keep every digit, and a gap is an empty cell."""
    rows = map(",".join, zip(*map(_cells, columns), strict=True))
    # A row of one empty cell must not pass for a blank line.
    return "".join((row or '""') + "\n" for row in rows)


def _cells(values: Any) -> list[str]:
    column = pd.Series(values, dtype=None if hasattr(values, "dtype") else object)
    if column.dtype.kind == "f":
        return [repr(value) if value == value else "" for value in column.tolist()]
    codes, distinct = pd.factorize(column)
    texts = np.array([*(_cell(str(value)) for value in distinct), ""], dtype=object)
    return texts[codes].tolist()


def _cell(text: str) -> str:
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
