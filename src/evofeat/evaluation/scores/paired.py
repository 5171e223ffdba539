"""Several models' scores on the same held-out rows, and their differences, with intervals."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import astuple

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.rows import Part
from evofeat.evaluation.scores.statistics import (
    Difference,
    Interval,
    Spread,
    across_folds,
    jackknife,
    wilson,
)
from evofeat.evaluation.scores.wording import about, is_bounded, is_loss
from evofeat.evaluation.tasks.base import Answers, MetricSet

_JACKKNIFE_BLOCKS = 50
_PLAIN_SHARES = {"accuracy", "sensitivity", "specificity", "precision"}


class _ModelScores:
    """One model's scores: on each part, on all parts together, and with each block left out."""

    def __init__(self, paired: "PairedScores", answers: Sequence[Answers]) -> None:
        self._paired = paired
        self.by_part = _by_metric(
            [
                paired.metric_set.of(part.target, given)(part.weights)
                for part, given in zip(paired.parts, answers, strict=True)
            ]
        )
        self.metrics = paired.metric_set.of(paired.target, Answers.joined(list(answers)))

    @cached_property
    def pooled(self) -> dict[str, float]:
        return self.metrics(self._paired.weights)

    @cached_property
    def replicates(self) -> dict[str, Floats]:
        weights, blocks = self._paired.weights, self._paired.blocks
        return _by_metric([self.metrics(weights * (blocks != b)) for b in range(blocks.max() + 1)])


class PairedScores:
    """`answers` holds each model's answers on each of the held-out `parts` of one table.

    A score is the mean over the parts that define it, and its error comes from their scatter.
    With one part, or no scatter, the error is the jackknife's over rows or whole groups.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        answers: Mapping[str, Sequence[Answers]],
        metric_set: MetricSet,
        test_to_train: float = 0.0,
    ) -> None:
        self.parts = parts
        self.metric_set = metric_set
        self.target = parts[0].source.target.take(np.concatenate([p.positions for p in parts]))
        self.weights = np.concatenate([part.weights for part in parts])
        self._units = np.unique(np.concatenate([p.units for p in parts]), return_inverse=True)[1]
        if not self._units.any():  # The intervals are then for this one group.
            self._units = np.arange(len(self.weights))
        self._test_to_train = test_to_train
        self._records = {name: _ModelScores(self, given) for name, given in answers.items()}

    @property
    def models(self) -> list[str]:
        return list(self._records)

    @cached_property
    def blocks(self) -> Ints:
        order = np.random.default_rng(0).permutation(self._units.max() + 1)
        return (order % _JACKKNIFE_BLOCKS)[self._units]

    def by_part(self, model: str) -> dict[str, Floats]:
        return self._records[model].by_part

    def scores(self, model: str) -> dict[str, Interval]:
        spreads = self._spreads(model, None)
        scores = {name: self._interval(model, name, spread) for name, spread in spreads.items()}
        if "gini" in scores:  # So that its interval is that of the AUC.
            auc, *ends = astuple(scores["auc"])
            low, high = (end if end is None else 2 * end - 1 for end in ends)
            scores["gini"] = Interval(2 * auc - 1, low, high)
        return scores

    def differences(self, model: str, other: str) -> dict[str, Difference]:
        return {
            name: spread.difference(1.0 if is_bounded(name) else math.inf)
            for name, spread in self._spreads(model, other).items()
        }

    def _spreads(self, model: str, other: str | None) -> dict[str, Spread]:
        records = [self._records[name] for name in (model, other) if name is not None]
        spreads = {metric: self._spread(records, metric) for metric in records[0].by_part}
        return {metric: s for metric, s in spreads.items() if math.isfinite(s.value)}

    def _spread(self, records: list[_ModelScores], metric: str) -> Spread:
        by_part = _contrast([record.by_part[metric] for record in records])
        spread = across_folds(by_part, self._test_to_train)
        if spread.is_known:
            return spread
        values = by_part if len(by_part) else _contrast([r.pooled[metric] for r in records])
        if not len(values):
            return Spread(math.nan)
        return jackknife(float(values.mean()), _contrast([r.replicates[metric] for r in records]))

    def _interval(self, model: str, metric: str, spread: Spread) -> Interval:
        if about(metric).kind == "ratio":
            return spread.ratio_interval()
        if not is_bounded(metric):
            most = 1.0 if about(metric).kind == "explained" else math.inf
            return spread.interval(0.0 if is_loss(metric) else -math.inf, most)
        behind = self.weights * self._records[model].metrics.rows_behind(metric)
        by_unit = np.bincount(self._units, behind / self.weights.max())
        count = by_unit.sum() ** 2 / (by_unit**2).sum() if by_unit.any() else 0.0
        is_one_row_each = len(self.parts) == 1 and len(by_unit) == len(behind)
        has_error = spread.is_known and 0 < spread.value < 1
        if not has_error or (metric in _PLAIN_SHARES and is_one_row_each):
            return wilson(spread.value, count)
        most = float(np.count_nonzero(behind)) if metric in _PLAIN_SHARES else math.inf
        return wilson(spread.value, min(most, spread.equivalent_count()))


def _by_metric(rows: list[dict[str, float]]) -> dict[str, Floats]:
    return {metric: np.array([row[metric] for row in rows]) for metric in rows[0]}


def _contrast(values: Sequence[Floats | float]) -> Floats:
    """One model's values, or the first's less the second's, where they are defined."""
    contrast = np.atleast_1d(values[0] if len(values) == 1 else values[0] - values[1])
    return contrast[np.isfinite(contrast)]
