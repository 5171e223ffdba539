"""The group and weight columns, in a file to fit on or to score on."""

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.levels import folded


def groups_in(texts: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's position among the groups, and the folded text of each group."""
    if texts.isna().any():
        raise EvofeatError(
            f"The group column {texts.name!r} has a gap in {texts.isna().sum():,} of the rows. "
            "Give each of them a group."
        )
    codes, keys = pd.factorize(texts.map(folded))
    return codes.astype(np.int64), keys.tolist()


def weights_in(values: pd.Series) -> Floats:
    if values.dtype.kind not in "if" or not (values >= 0).all() or not values.any():
        raise EvofeatError(
            f"The weight column {values.name!r} should hold a number of at least 0 in every row, "
            "and more than 0 in some."
        )
    return values.to_numpy(np.float64)
