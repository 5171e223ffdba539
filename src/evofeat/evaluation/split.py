"""Holding out the latest rows, for `--split-by`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Fold, Part, Rows
from evofeat.table.levels import level_text

_SHARE = 0.2


class Split(NamedTuple):
    fold: Fold
    design: str
    notes: list[str]


def latest_held_out(rows: Rows, order: pd.Series) -> Split:
    """As near to a fifth as can be, since rows of one date or number stay together."""
    ranks, values = pd.factorize(order, sort=True)
    if len(values) < 2:
        raise EvofeatError(f"Column {order.name!r} has one value only, so no rows are the latest.")
    later = 1 - np.bincount(ranks).cumsum()[:-1] / len(ranks)
    first = 1 + int(np.abs(later - _SHARE).argmin())
    train, test = np.flatnonzero(ranks < first), np.flatnonzero(ranks >= first)
    start = level_text(values[first]).removesuffix(" 00:00:00")
    if rows.target.take(train).is_constant:
        raise EvofeatError(
            f"The rows before {order.name} {start} all have one outcome, so nothing can be learnt "
            "from them. Split by another column, or use --folds."
        )
    design = (
        f"the latest {len(test):,} of {len(rows):,} rows, with {order.name} from {start}, held out "
        "from a second fit"
    )
    notes = []
    if rows.groups is not None and (shared := np.isin(rows.groups[test], rows.groups[train]).sum()):
        notes.append(
            f"Of the {len(test):,} latest rows, {shared:,} belong to a group that has earlier rows "
            "too. The scores are for later rows of known groups, and may be too high for new ones."
        )
    return Split(Fold(Part(rows, train), Part(rows, test)), design, notes)
