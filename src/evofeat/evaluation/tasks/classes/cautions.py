"""What to tell of a classifier that hardly ever gives the rarer answer, or is too certain."""

import shlex
from typing import Any

import numpy as np

from evofeat.evaluation.estimate import HeldOutRows
from evofeat.evaluation.tasks.base import Answers
from evofeat.rounding import significant

_FEW = 0.25


def few_found(rows: HeldOutRows, metric_set: Any) -> list[str]:
    """Names `--threshold` if few rows of the positive class, or the other of two, are found."""
    target: Any = rows.target
    if target.task != "classes" or metric_set.positive is None:
        return []
    positive, threshold = metric_set.positive, metric_set.facts()["threshold"]
    others = [1 - positive] if len(target.classes) == 2 and threshold is None else []
    for label in (positive, *others):
        weights = rows.weights * (target.labels == label)
        if not 0 < (share := weights.sum() / rows.weights.sum()) < 1:
            continue
        found = np.average(rows.answers.predicted == label, weights=weights)
        if found < _FEW and share < (threshold or 0.5):
            name = str(target.classes[label])
            rule = "the likeliest class wins" if threshold is None else "its threshold is high"
            option = f"--positive {shlex.quote(name)} " * (label != positive)
            return [
                f"The model finds {f'only {found:.1%}' if found else 'none'} of the rows of class "
                f"{name}, since {rule} and that class is rare. To find more, at the price of false "
                f"alarms, fit with {option}--threshold {significant(share, 2):g} (its share of the "
                "rows) or another that suits your costs."
            ]
    return []


def certain_mistakes(name: str, estimator: Any, target: Any, answers: Answers) -> list[str]:
    """Names `smoothing` if a tree without it gave some row's own class no chance."""
    if getattr(estimator, "smoothing", None) != 0 or answers.proba is None:
        return []
    has_tree = getattr(estimator, "learner", "c45") in ("c45", "cart")
    chances = answers.proba[np.arange(len(target.labels)), target.labels]
    if not has_tree or not (count := np.count_nonzero(chances == 0)):
        return []
    return [
        f"The log loss of {name} is so high because its leaves gave the true class no chance in "
        f"{count:,} of the held-out rows. With smoothing=1 (--set smoothing=1) the tree is the "
        "same, and no leaf is certain."
    ]
