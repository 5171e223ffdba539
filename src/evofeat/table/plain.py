"""The fast path for delimited text: blocks so regular that pandas cannot misread them."""

import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.arrays import Floats, Ints
from evofeat.table.grid import Parsed
from evofeat.table.layout import Layout
from evofeat.table.numbers import USUAL_GAPS, NumberStyle

# Before 3.1, pandas' default parser may miss the nearest float by one step.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


@dataclass(frozen=True)
class PlainBlock:
    """Rows known to be one a line and of one length, which pandas parses quickly."""

    data: bytes
    lines: range
    separator: str

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        in_doubt = style.decimal in style.doubtful and style.decimal.encode() in self.data
        hopeful = sorted({*numeric} - {*textual})
        numbers: dict[int, Floats] = {}
        texts: dict[int, Sequence[str]] = {}
        if hopeful and not in_doubt and style.decimal != self.separator:
            with suppress(OverflowError, ValueError):
                numbers, texts = self._in_one_pass(hopeful, textual, style.decimal)
        if rest := {*numeric, *textual} - numbers.keys() - texts.keys():
            frame = self._parsed(rest, dtype=object, na_filter=False)
            texts |= {j: frame[j].tolist() for j in sorted(rest)}
        return numbers, texts

    def _in_one_pass(self, numeric: list[int], textual: Collection[int], decimal: str) -> Parsed:
        frame = self._parsed(
            [*numeric, *textual],
            decimal=decimal,
            dtype=dict.fromkeys(textual, object) or None,
            na_values=dict.fromkeys(numeric, USUAL_GAPS) if textual else USUAL_GAPS,
            **_EXACT,
        )
        plain = [j for j, dtype in frame.dtypes.items() if dtype.kind in "if"]
        columns = zip(plain, frame[plain].to_numpy(np.float64).T, strict=True)
        numbers = {j: values for j, values in columns if not np.isinf(values).any()}
        return numbers, {j: frame[j].tolist() for j in textual}

    def _parsed(self, positions: Collection[int], **conversion: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(self.data),
            sep=self.separator,
            header=None,
            usecols=list(positions),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            low_memory=False,
            **conversion,
        )


def plain_block(text: str, lines: range, separator: str, layout: Layout) -> PlainBlock | None:
    """The lines as a plain block, unless one of them may need a note or an error."""
    width, length = len(layout.names), max(layout.lengths)
    if not text or width == 1 or separator == " ":
        return None
    if layout.positions[-1] != width - 1 or length > width + 1:
        return None
    if length > width and text.count(f"{separator}\n") != len(lines):
        return None
    data = text.encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    if not _is_rectangular(data, starts, ends, separator, length):
        return None
    if _has_long_cell(data, separator) or _has_odd_line(data, starts, separator, layout):
        return None
    return PlainBlock(data, lines, separator)


def _is_rectangular(data: bytes, starts: Ints, ends: Ints, separator: str, length: int) -> bool:
    """Whether each line has so many cells, with no separator or line break inside quotes."""
    if b'"' in data:
        content = bytes(set(range(256)).difference(f'{separator}\n"'.encode()))
        skeleton = data.translate(None, content).replace(b'""', b"")
        return skeleton == f"{separator * (length - 1)}\n".encode() * len(ends)
    marks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(separator))
    if len(marks) != len(ends) * (length - 1):
        return False
    by_line = marks.reshape(len(ends), -1)
    return bool((by_line[:, 0] >= starts).all() and (by_line[:, -1] < ends).all())


def _has_long_cell(data: bytes, separator: str) -> bool:
    step, mark = limits.MAX_CELL_CHARACTERS // 2, separator.encode()
    return any(data.find(mark, at, at + step) < 0 for at in range(0, len(data) - step, step))


def _has_odd_line(data: bytes, starts: Ints, separator: str, layout: Layout) -> bool:
    """Whether a line may be blank, or the header again."""
    mark = re.escape(separator)
    odd = f'(?:[ \t"]|\u00a0|{mark})*+\n'
    openers = f' \t"\u00a0{separator}'
    if layout.header:
        names = layout.header[1][:3]
        odd += '|[ "]*+' + f'[ "]*+{mark}[ "]*+'.join(map(re.escape, names))
        openers += names[0][:1]
    first_bytes = np.frombuffer(data, np.uint8)[starts]
    suspects = starts[np.isin(first_bytes, list(openers.encode()))]
    pattern = re.compile(odd.encode())
    return any(pattern.match(data, start) for start in suspects.tolist())
