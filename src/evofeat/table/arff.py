"""Weka's ARFF: declared columns, then dense or sparse rows."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

_TOKEN = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(%.*)|([{}]|[^\s,{}%]+)""")


def _tokens(line: str) -> Iterator[str]:
    for match in _TOKEN.finditer(line):
        if match.lastindex != 3:
            yield match[match.lastindex or 0]


def read_arff(lines: Iterable[str]) -> pd.DataFrame:
    rows = [row for line in lines if (row := list(_tokens(line)))]
    declared = [row[1:] for row in rows if row[0].lower() == "@attribute"]
    cells = pd.DataFrame([row for row in rows if not row[0].startswith("@")])
    cells = cells.mask(cells == "?")
    return pd.DataFrame(
        {
            name: pd.Categorical(cells[j], kind[1:-1]) if kind[0] == "{" else cells[j].astype(float)
            for j, (name, *kind) in enumerate(declared)
        }
    )
