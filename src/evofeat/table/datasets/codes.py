"""Special codes, such as -9 for "no record": those that the user names, and likely ones."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.table.grid import listed, shown
from evofeat.table.read import find_column

Codes = dict[str, list[float]]

_NEGATIVE_CODES = {*range(-9, 0), -66, -77, -88, -97, -98, -99}
_MOST_CODES = 5
_LEAST_ROWS = 3
_MOST_PASTED = 8


def named_codes(given: Sequence[str], features: Mapping[str, pd.Series]) -> Codes:
    """By column, from each `[COL=]VALUE`. A bare value is a code in every numeric column."""
    numeric = [name for name, values in features.items() if values.dtype.kind in "if"]
    codes: Codes = {}
    for text in given:
        column, equals, value = text.rpartition("=")
        try:
            code = float(value)
        except ValueError:
            code = math.nan
        if not math.isfinite(code):
            raise EvofeatError(f"--special takes a number or COL=NUMBER, such as -9, not {text!r}.")
        names = [find_column(column.strip(), list(features), "--special")] if equals else numeric
        if equals and names[0] not in numeric:
            raise EvofeatError(
                f"--special is for numbers, but {shown(names[0])} is categorical: each of its "
                "values is a level already."
            )
        for name in names:
            codes[name] = sorted({*codes.get(name, ()), code})
    return codes


def code_warnings(features: Mapping[str, pd.Series], named: Codes) -> Iterator[str]:
    """One warning for all the columns with small negative codes that the user has not named."""
    numeric = {n: v.to_numpy(np.float64) for n, v in features.items() if v.dtype.kind in "if"}
    negative = {name: values for name, values in numeric.items() if (values < 0).any()}
    found = {
        name: codes
        for name, values in negative.items()
        if (codes := _negative_codes(values[~np.isin(values, named.get(name, ()))]))
    }
    if not found:
        return
    codes = sorted({code for own in found.values() for code in own})
    is_ambiguous = any(
        np.isin(values, codes).any() and not np.isin(values[values < 0], codes).all()
        for values in negative.values()
    )
    pairs = [f"{name}={code}" for name, own in found.items() for code in own]
    texts = pairs if is_ambiguous or len(found) == 1 else list(map(str, codes))
    options = " ".join(f"--special {shlex.quote(text)}" for text in texts[:_MOST_PASTED])
    yield (
        f"{'Column' if len(found) == 1 else f'{len(found)} columns,'} {listed(list(found))}"
        f"{' holds' if len(found) == 1 else ', hold'} {', '.join(map(str, codes))}, but nothing "
        f"else below 0. If these are codes and no quantities, pass {options}"
        f"{' and so on' if len(texts) > _MOST_PASTED else ''}, so that each gets a row of its own."
    )


def _negative_codes(values: Floats) -> list[int]:
    """The negative values, if all are usual codes and stand apart from the others, or pile up."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    n_negative = int((distinct < 0).sum())
    codes, others = distinct[:n_negative], distinct[n_negative:]
    if not 0 < n_negative <= _MOST_CODES or len(others) < 3 or not set(codes) <= _NEGATIVE_CODES:
        return []
    stands_apart = others[0] - codes[-1] > 1.5 * np.median(np.diff(others))
    piles_up = counts[n_negative - 1] > 5 * counts[n_negative : n_negative + 3].max()
    is_likely = counts[:n_negative].sum() >= _LEAST_ROWS and (stands_apart or piles_up)
    return [int(code) for code in codes] if is_likely else []
