"""A run of delimited lines that are each a row as they stand, converted by pandas at once."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.table.cells.numbers import USUAL_MISSING, NumberStyle
from evofeat.table.grid import Parsed

# Before 3.1, pandas' default parser may miss the nearest float by one step.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
_SPACES = [letter for letter in map(chr, range(0x3001)) if letter.isspace()]


@dataclass(frozen=True)
class RegularBlock:
    lines: range
    data: bytes
    separator: str

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        is_in_doubt = style.decimal in style.doubtful and style.decimal.encode() in self.data
        hopeful = set() if is_in_doubt or style.decimal == self.separator else {*numeric}
        hopeful -= {*textual}
        try:
            frame = self._read(hopeful, {*numeric, *textual} - hopeful, style.decimal)
        except OverflowError:  # a whole number of hundreds of digits
            return self.parse((), {*numeric, *textual}, style)
        plain = [j for j, dtype in frame.dtypes.items() if dtype.kind in "if"]
        columns = zip(plain, frame[plain].to_numpy(np.float64).T, strict=True)
        numbers = {j: values for j, values in columns if not np.isinf(values).any()}
        rest = sorted({*numeric, *textual} - numbers.keys())
        if hopeful - numbers.keys():
            frame = self._read((), rest, style.decimal)
        return numbers, {j: frame[j].tolist() for j in rest}

    def _read(self, numeric: Collection[int], textual: Collection[int], decimal: str) -> Any:
        return pd.read_csv(
            io.BytesIO(self.data),
            sep=self.separator,
            header=None,
            usecols=[*numeric, *textual],
            decimal=decimal,
            dtype=dict.fromkeys(textual, object) or None,
            na_values=dict.fromkeys(numeric, USUAL_MISSING) if textual else USUAL_MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
            **_EXACT,
        )


def doubtful_lines(data: bytes, separator: str, first_name: str) -> str | None:
    """Those that start as a blank row or the header does, and the last. None if one is too long."""
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == ord("\n")) + 1
    starts = np.append(0, ends[:-1])
    if (ends - starts).max() > limits.MAX_CELL_CHARACTERS:
        return None
    texts = [separator, first_name.partition('"')[0], *_SPACES]
    openers = [text.encode() for text in texts if text]
    pattern = re.compile(b'[ "]*+(?:%b)' % b"|".join(map(re.escape, openers)))
    firsts = codes[starts + (codes[starts] == ord('"'))]
    maybe = np.flatnonzero(np.isin(firsts, [*b' "', *(opener[0] for opener in openers)]))
    picked = [i for i in maybe.tolist() if pattern.match(data, starts[i])]
    return b"".join(data[starts[i] : ends[i]] for i in [*picked, -1]).decode()


def is_rectangular(data: bytes, rows: int, length: int, separator: str) -> bool:
    """Whether each line has so many cells, with no separator or line break inside quotes."""
    content = bytes(set(range(256)).difference(f'{separator}\n"'.encode()))
    skeleton = data.translate(None, content).replace(b'""', b"")
    line = f"{separator * (length - 1)}\n".encode()
    return len(skeleton) == rows * length and skeleton == line * rows
