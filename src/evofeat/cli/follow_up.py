"""Noticing that a classifier's best predictor is how long each row was followed."""

import re
import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats
from evofeat.model.model import Model

_NAME_OF_A_TIME = re.compile(
    r"(^|_)(time|futime|fu|follow_?up|surv(ival)?|tenure|duration|days|weeks|months?|week)($|_)"
)
_OF_THE_PAST = re.compile(r"(^|_)(since|ago|age|at|last|late|per|prior|previous)($|_)")
_LEAST_VALUES = 10


def follow_up_hints(model: Model, X: pd.DataFrame, labels: np.ndarray) -> Iterator[str]:
    """An event ends the follow-up, so such a column gives it away, and is unknown beforehand.

    The data alone cannot tell: it takes the name of a time, or an end of study that one class
    reaches and the other does not.
    """
    used = model.scorer.strongest_first() or model.scorer.used_features()
    if len(model.classes) != 2 or not used:
        return
    for column in model.features[used[0]].columns():
        name = model.schema.names[column]
        if X[name].dtype.kind in "if" and _ends_early(name, X[name].to_numpy(float), labels == 1):
            yield (
                f"The strongest predictor, {name!r}, looks like the time for which each row was "
                "followed. If so, it is not known beforehand and the scores are too high: pass "
                f"--follow-up {shlex.quote(name)} to predict the time to the event."
            )


def _ends_early(name: str, values: Floats, is_second: Bools) -> bool:
    if not (values >= 0).all() or len(np.unique(values)) < _LEAST_VALUES:
        return False
    at_end = sorted(np.mean(values[rows] == values.max()) for rows in (is_second, ~is_second))
    if at_end[1] > 0.5 and at_end[0] < 0.1:
        return True
    words = re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    ranks = pd.Series(values).rank(pct=True).to_numpy()
    # The second class is the event when the labels are 0 and 1, but not for "dead" and "living".
    gap = ranks[~is_second].mean() - ranks[is_second].mean()
    is_shorter = gap > 0.15 or (gap < -0.15 and is_second.mean() > 0.5)
    return bool(is_shorter and _NAME_OF_A_TIME.search(words) and not _OF_THE_PAST.search(words))
