"""What a held-out estimate finds, as plain data."""

from dataclasses import dataclass

import msgspec

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.scores.headline import Headline, headline_of
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.tables import metrics_in
from evofeat.evaluation.scores.verdict import Verdict
from evofeat.evaluation.tasks.base import Answers, MetricSet, Target


class Evidence(msgspec.Struct, frozen=True):
    """What held-out rows say of one formula. `feature` is its position in `Model.features`.

    `found_in` counts the outer folds whose own search used an equivalent formula, and is None
    where no search was repeated. `cost` is how much worse the verdict's metric gets when the
    learner is refitted without the formula, and is None where that was not measured.
    `is_optimistic` marks a cost measured on rows that had helped to choose the formula.
    """

    feature: int
    formula: str
    found_in: int | None
    cost: float | None
    is_optimistic: bool


@dataclass(frozen=True)
class HeldOutRows:
    """What was observed and predicted for every held-out row. `answers` honour a threshold."""

    target: Target
    answers: Answers
    weights: Floats
    groups: Ints | None = None

    def take(self, positions: Ints) -> "HeldOutRows":
        parts = self.target.take(positions), self.answers.take(positions), self.weights[positions]
        return HeldOutRows(*parts, None if self.groups is None else self.groups[positions])

    def metrics(self, metric_set: MetricSet) -> list[str]:
        """All that are measured, even those that these rows leave undefined."""
        return metrics_in([metric_set.of(self.target, self.answers)(self.weights)])


@dataclass(frozen=True)
class Estimate:
    """How well a method does on rows that it never saw, beside the baselines.

    `scores` is by model, then metric, and lacks a metric that the rows leave undefined.
    `differences` holds the score of `model` less that of each other model, by other model, then
    metric. `verdict` compares `model` with `reference` in `metric`; both are None for a method
    that evolves nothing.
    """

    design: str
    n_folds: int
    model: str
    reference: str | None
    metric: str
    verdict: Verdict | None
    sentence: str
    scores: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Difference]]
    evidence: list[Evidence]
    metric_set: MetricSet
    held_out: HeldOutRows
    notes: list[str]

    @property
    def headline(self) -> Headline:
        aside = (self.model, self.reference, self.held_out.target.guess)
        rivals = {name: scores for name, scores in self.scores.items() if name not in aside}
        metrics = [self.metric_set.lead_metric(), self.metric]
        return headline_of(self.scores[self.model], rivals, self.differences, metrics)
