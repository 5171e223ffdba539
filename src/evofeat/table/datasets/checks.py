"""Signs that a table will mislead: ids, leaks of the target, codes for gaps and repeated rows."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.table.cells.date_columns import as_days
from evofeat.table.grid import pasted, shown

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|mrn)\W*$|^id[\W_])|[a-z](ID|Id)$")
_SERIAL_NAME = re.compile(r"(^|[\W_])(index|idx|key|row|nr|no|number|code)\W*$", re.IGNORECASE)
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|fecha|dob)($|[\W_]))|[a-z]Date$")
# With fewer rows, an ordinary column too often runs in order or parts the classes by chance.
_FEWEST_ROWS = 10
_SAMPLE_ROWS = 50_000
_MISSING_CODES = {10**digits - 1 for digits in range(2, 8)}
_LEAK = "gives the {} of nearly every row by itself, so it may be a leak of the target"


def column_warnings(
    features: Mapping[str, pd.Series],
    y: pd.Series,
    is_amount: bool,
    special: Mapping[str, list[float]],
) -> Iterator[str]:
    """`special` holds the codes that the user has named."""
    outcome = y.to_numpy() if is_amount else pd.factorize(y)[0]
    gives_away = _ranks_alike if is_amount else _predicts_alone
    codes: dict[str, int] = {}
    for name, values in features.items():
        is_numeric = values.dtype.kind in "if"
        numbers = values.to_numpy(np.float64) if is_numeric else pd.factorize(values)[0]
        present = ~np.isnan(numbers) if is_numeric else numbers >= 0
        if present.sum() < _FEWEST_ROWS or values.dtype.kind == "M":
            continue
        column, numbers = shown(name), numbers[present]
        suspicion = _id_or_date_warning(name, numbers, is_numeric)
        is_mostly_filled = 2 * len(numbers) > len(values)
        if not suspicion and is_mostly_filled and gives_away(numbers, outcome[present], is_numeric):
            suspicion = _LEAK.format("outcome" if is_amount else "class")
        if suspicion:
            yield f"Column {column} {suspicion}. If so, leave it out with --drop {pasted(name)}."
        elif is_numeric and (code := _missing_code(numbers)) and code not in special.get(name, ()):
            codes[name] = code
    is_ordinary_elsewhere = {
        code: any(
            codes.get(name) != code and values.dtype.kind in "if" and code in values.to_numpy()
            for name, values in features.items()
        )
        for code in set(codes.values())
    }
    for name, code in codes.items():
        own = shlex.quote(f"{name}={code}")
        yield (
            f"Column {shown(name)} holds {code}, far from its other values. If that stands for a "
            f"gap, pass --missing {own if is_ordinary_elsewhere[code] else code}. If it is a code "
            f"with a meaning, pass --special {own}."
        )


def date_warnings(
    features: Mapping[str, pd.Series], y: pd.Series, is_amount: bool, times: pd.Series | None
) -> Iterator[str]:
    """A date of death or of discharge gives the outcome away, by being there or by its distance."""
    dates = {name: as_days(values) for name, values in features.items() if values.dtype.kind == "M"}
    outcome = y.to_numpy() if is_amount else pd.factorize(y)[0]
    derived = {
        (f"Whether column {shown(n)} is filled", n): 1.0 * np.isnan(d) for n, d in dates.items()
    }
    for first, last in combinations(
        sorted(dates, key=lambda n: pd.Series(dates[n]).mean())[:20], 2
    ):
        derived[f"The time from {shown(first)} to {shown(last)}", last] = dates[last] - dates[first]
    for (subject, name), numbers in derived.items():
        present = ~np.isnan(numbers)
        if present.sum() < _FEWEST_ROWS or not np.ptp(known := numbers[present]):
            continue
        is_time = times is not None and _ranks_alike(known, times.to_numpy(float)[present], True)
        if is_time or (_ranks_alike if is_amount else _predicts_alone)(
            known, outcome[present], True
        ):
            leak = _LEAK.format("follow-up time" if is_time else "outcome")
            yield f"{subject} {leak}. If so, leave it out with --drop {pasted(name)}."


def count_repeated(X: pd.DataFrame, y: pd.Series) -> int:
    """Rows that equal an earlier one in every feature and in the label."""
    hashes = _hashes(y)
    for count, (_, values) in enumerate(X.items(), 1):
        hashes = hashes * np.uint64(1_000_003) + _hashes(values)
        # A few columns of measurements usually tell all rows apart.
        if count.bit_count() == 1 and len(pd.unique(hashes)) == len(hashes):
            return 0
    return len(hashes) - len(pd.unique(hashes))


def count_seen(new: Floats, old: Floats) -> int:
    """The rows of `new` that are also in `old`. Both have the shape (rows, columns)."""
    new_rows, old_rows = (_hashes(pd.DataFrame(rows, copy=False)) for rows in (new, old))
    return int(np.isin(new_rows, old_rows).sum())


def _hashes(values: pd.Series | pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(values, index=False).to_numpy()


def _id_or_date_warning(name: str, numbers: np.ndarray, is_numeric: bool) -> str | None:
    if is_numeric and _is_id(name, numbers):
        return "looks like a row number or an id"
    if is_numeric and _DATE_NAME.search(name) and numbers.min() > 10_000:
        return "is used as a number, but may hold dates, which rarely carry over to new rows"
    if not is_numeric and _ID_NAME.search(name) and numbers.max() >= _FEWEST_ROWS:
        return "looks like an id (--group keeps the rows of each together instead)"
    return None


def _missing_code(numbers: Floats) -> int | None:
    """A number such as -999 that is further from the others than they are from each other."""
    for end in (numbers.min(), numbers.max()):
        if abs(end) in _MISSING_CODES:
            others = numbers[numbers != end]
            if len(others) and 0 < np.ptp(others) < np.abs(others - end).min():
                return int(end)
    return None


def _is_id(name: str, numbers: Floats) -> bool:
    if np.any(numbers != np.rint(numbers)) or np.abs(numbers).max() > 2**63:
        return False
    distinct = len(pd.unique(numbers))
    is_dense = distinct == len(numbers) and np.ptp(numbers) < 1.1 * distinct
    is_rising = bool((np.diff(numbers) > 0).all())
    is_called_id = _ID_NAME.search(name) is not None and distinct >= _FEWEST_ROWS
    is_serial = _SERIAL_NAME.search(name) is not None and distinct > 0.9 * len(numbers)
    return bool(is_dense or is_rising or is_called_id or is_serial)


def _ranks_alike(numbers: np.ndarray, amounts: Floats, is_numeric: bool) -> bool:
    """Whether the column puts the rows in all but the same order as the outcome, or its reverse."""
    if not is_numeric:
        return False
    every = 1 + len(numbers) // _SAMPLE_ROWS
    pair = pd.DataFrame({"column": numbers[::every], "outcome": amounts[::every]})
    return bool(abs(pair.corr("spearman").iloc[0, 1]) > 0.999)


def _predicts_alone(numbers: np.ndarray, classes: Ints, is_numeric: bool) -> bool:
    """Whether the column alone removes 98% of the errors of always guessing the commonest class."""
    if len(numbers) > _SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(numbers), _SAMPLE_ROWS, replace=False)
        numbers, classes = numbers[rows], classes[rows]
    sizes = np.bincount(classes)
    allowed = 0.02 * (len(classes) - sizes.max())
    if not allowed:
        return False
    codes = np.unique(numbers, return_inverse=True)[1]
    pairs, counts = np.unique(codes * len(sizes) + classes, return_counts=True)
    if 5 * (codes.max() + 1) <= len(codes):
        commonest = np.zeros(codes.max() + 1, dtype=np.int64)
        np.maximum.at(commonest, pairs // len(sizes), counts)
        return bool(len(codes) - commonest.sum() <= allowed)
    # In order of value, each class is one run, and each stray row adds at most two changes.
    changes = np.count_nonzero(np.diff(pairs % len(sizes)))
    has_no_ties = len(pairs) - (codes.max() + 1) <= allowed
    return bool(is_numeric and has_no_ties and changes < np.count_nonzero(sizes) + 2 * int(allowed))
