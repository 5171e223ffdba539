"""The group, weight and split columns, in a file to fit on or to score on."""

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.date_columns import date_texts
from evofeat.table.levels import folded


def groups_in(texts: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's position among the groups, and the first spelling of each group."""
    if texts.isna().any():
        raise EvofeatError(
            f"The group column {texts.name!r} has a gap in {texts.isna().sum():,} of the rows. "
            "Give each of them a group."
        )
    codes = pd.factorize(texts.map(folded))[0]
    return codes.astype(np.int64), texts.iloc[np.unique(codes, return_index=True)[1]].tolist()


def order_in(values: pd.Series) -> pd.Series:
    """The column of `--split-by`, if it puts every row in order."""
    if values.dtype.kind not in "ifM":
        remedy = "For whole groups, use --group."
        if date_texts(values):
            remedy = "Say which part is the day with --dates day-first or --dates month-first."
        raise EvofeatError(
            f"--split-by needs dates or numbers, but column {values.name!r} holds text such as "
            f"{values.dropna().astype(str).head(3).tolist()}. {remedy}"
        )
    if values.isna().any():
        raise EvofeatError(
            f"The column of --split-by, {values.name!r}, has a gap in {values.isna().sum():,} of "
            "the rows. Fill them in, or remove those rows."
        )
    return values


def weights_in(values: pd.Series) -> Floats:
    if values.dtype.kind not in "if" or not (values >= 0).all() or not values.any():
        raise EvofeatError(
            f"The weight column {values.name!r} should hold a number of at least 0 in every row, "
            "and more than 0 in some."
        )
    return values.to_numpy(np.float64)
