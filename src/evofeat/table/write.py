"""CSV whose text stays text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

# What a spreadsheet would run. Numbers, and signs alone as in the classes + and -, are harmless.
_FORMULA = re.compile(r"(?![+-]+$|[+-]?[\d.,]+(?:[eE][+-]?\d+)?$)(?:[\t\r]|\s*[=+\-@＝＋－＠])")
# A spreadsheet set to another locale parts cells at semicolons or tabs. The csv module quotes a
# cell that holds any character of the line's ending, so they are listed there.
_ENDING = ";\t\r\n"


def csv_header(names: Iterable[str]) -> str:
    return _lines([map(_inert, names)])


def csv_rows(columns: Sequence[Any]) -> str:
    """Columns of equal length as lines. Floats keep every digit, and a gap is an empty cell."""
    return _lines(zip(*map(_cells, columns), strict=True))


def _lines(rows: Iterable[Iterable[str]]) -> str:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator=_ENDING).writerows(rows)
    return "".join(line.removesuffix(_ENDING) + "\n" for line in lines)


def _cells(values: Any) -> list[str]:
    column = pd.Series(values, dtype=None if hasattr(values, "dtype") else object)
    if column.dtype.kind == "f":
        return [repr(value) if value == value else "" for value in column.tolist()]
    codes, distinct = pd.factorize(column)
    texts = np.array([*(_inert(str(value)) for value in distinct), ""], dtype=object)
    return texts[codes].tolist()


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
