"""The text of a level, and which spellings stand for the same one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from evofeat.arrays import Ints

_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:\.0*)?")


def level_text(value: Any) -> str:
    """One text for 3, 3.0 and "3", and one for True and "true"."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        return str(int(value))  # type: ignore[call-overload]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def folded(text: str) -> str:
    """What is left of a spelling without case, spacing, Unicode variants and a final full stop."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return text[:-1] if text.endswith(".") and text[-2:-1].isalnum() else text


def name_key(name: str) -> str:
    """What a column's name keeps through a change of case or of spaces to underscores."""
    return folded(name.replace("_", " "))


def match_levels(values: Iterable[Any], levels: Sequence[str]) -> Ints:
    """The position of each value among the levels, or -1.

    A value that is no level as written takes the only one that it equals but for case, spacing
    or the padding of a whole number (007, 7.0).
    """
    exact = {level: position for position, level in enumerate(levels)}
    texts = [level_text(value) for value in values]
    loose = {} if all(text in exact for text in texts) else _unambiguous_keys(levels)
    found = [exact[text] if text in exact else loose.get(level_key(text), -1) for text in texts]
    return np.array(found, dtype=np.int64)


def _unambiguous_keys(levels: Sequence[str]) -> dict[str, int]:
    keys = [level_key(level) for level in levels]
    counts = Counter(keys)
    positions = {key: position for position, key in enumerate(keys) if counts[key] == 1}
    if counts.keys() == positions.keys() == {"false", "true"}:  # databases export them as 0 and 1
        positions |= {"0": positions["false"], "1": positions["true"]}
    return positions


def level_key(text: str) -> str:
    """What all spellings of one level have in common."""
    text = folded(text)
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] + number[2] if number else text
