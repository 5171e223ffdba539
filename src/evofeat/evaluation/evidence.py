"""For each formula of a final model: whether other searches find it, and what it is worth.

The final formulas were chosen on all rows, so no row of the table is new to them. A fold's own
formulas were not chosen on its test rows, so a formula's cost is measured on its equivalents.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats, Ints
from evofeat.estimators.base import model_of
from evofeat.estimators.training import no_columns
from evofeat.evaluation.estimate import Evidence
from evofeat.evaluation.fits.job import on_one_core
from evofeat.evaluation.fits.result import Found
from evofeat.evaluation.fits.unevolved import plain_model
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Fold, Part, Rows
from evofeat.evaluation.scores.wording import is_loss
from evofeat.evaluation.tasks.base import MetricSet
from evofeat.jit.compiled import working_seconds
from evofeat.model.model import Model
from evofeat.search.folds import assign_folds

EQUIVALENT_CORRELATION = 0.99
MOST_MEASURED = 20
_MOST_ROWS = 5_000


@dataclass(frozen=True)
class Removal:
    """What removing each set of features costs on one fold, with the learner refitted."""

    estimator: Any
    fold: Fold
    found: Found
    removed: dict[int, Bools]
    metric_set: MetricSet
    metric: str
    seconds: float = math.inf

    def run(self) -> dict[int, float]:
        """The cost under each key of `removed` that there was time for."""
        deadline = working_seconds() + self.seconds
        train, test = _sampled(self.fold.train), _sampled(self.fold.test)
        if train.target.is_constant:
            return {}
        costs = {}
        with on_one_core(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            score = self._scorer(train, test)
            with_all = score(np.ones(len(self.found.features), dtype=np.bool_))
            for key, removed in self.removed.items():
                if working_seconds() < deadline:
                    costs[key] = (with_all - score(~removed)) * (-1 if is_loss(self.metric) else 1)
        return costs

    def _scorer(self, train: Rows, test: Rows) -> Callable[[Bools], float]:
        inputs, new_inputs = self.found.frame(train.X), self.found.frame(test.X)

        def score(kept: Bools) -> float:
            if kept.any():
                model = plain_model(self.estimator, replace(train, X=inputs.loc[:, kept]))
                answers = test.target.model_answers(model, new_inputs)
            else:
                answers = test.target.answers(self._guess(train), new_inputs)
            answers = test.target.as_decided(model_of(self.estimator), answers)
            return self.metric_set.of(test.target, answers)(Part.whole(test).weights)[self.metric]

        return score

    def _guess(self, train: Rows) -> Any:
        """The model without any feature, under the estimator's class weights."""
        target, X = train.target, no_columns(len(train))
        weights = target.training(self.estimator, X, train.weights, None).problem.weights
        guess = target.baselines(0)[target.guess]
        return guess.fit(X, *target.fit_inputs(guess, weights)[:2])


def gather_evidence(
    estimator: Any,
    folds: Sequence[Fold],
    found: Sequence[Found | None] | None,
    metric_set: MetricSet,
    metric: str,
    workers: Workers,
    seconds: float = math.inf,
) -> list[Evidence]:
    """`found` holds each fold's own features, or is None where the test rows are all new."""
    model = model_of(estimator)
    final, used = Found.of(model), model.scorer.used_features()
    probe = _sampled(Part.whole(folds[0].train.source)).X
    searched = [(fold, own) for fold, own in zip(folds, found or [], strict=False) if own]
    matches = [equivalents(final, own, probe) for _, own in searched]
    found_in = [sum(bool(match[f].any()) for match in matches) for f in range(len(used))]
    # An equation is its one formula, which cannot be taken out.
    measured = _most_telling(model) if model.scorer.is_protected else []
    plans = [
        (fold, own, {f: match[f] for f in measured if match[f].any()})
        for (fold, own), match in zip(searched, matches, strict=True)
    ]
    never_found = {f: np.arange(len(used)) == f for f in measured if not found_in[f]}
    plans = [plan for plan in plans + [(fold, final, never_found) for fold in folds] if plan[2]]
    removals = [Removal(estimator, *plan, metric_set, metric) for plan in plans]
    costs = _mean_costs(_run_within(removals, workers, seconds))
    return [
        Evidence(
            feature,
            model.text(feature),
            found_in=None if found is None else found_in[f],
            cost=costs.get(f),
            is_optimistic=found is not None and f in costs and not found_in[f],
        )
        for f, feature in enumerate(used)
    ]


def equivalents(first: Found, second: Found, X: Any) -> Bools:
    """Shape (first's features, second's): which pairs put the rows in nearly the same order."""
    ranks = [_standard_ranks(found.values(X)) for found in (first, second)]
    are_alike = np.abs(ranks[0].T @ ranks[1]) >= EQUIVALENT_CORRELATION
    # The numbers of levels have no order: a categorical column matches only itself.
    are_alike &= np.outer(first.n_levels == 0, second.n_levels == 0)
    names = [_column_names(found) for found in (first, second)]
    return are_alike | ((names[0][:, None] == names[1]) & pd.notna(names[1]))


def _column_names(found: Found) -> np.ndarray:
    names = found.schema.names
    return np.array([names[f.index] if f.is_column else None for f in found.features], object)


def _standard_ranks(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(dtype=np.float64)
    return centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-300)


def _most_telling(model: Model) -> list[int]:
    """Positions among the used features: built formulas first, then by importance if known."""
    used = model.scorer.used_features()
    ranked = (model.scorer.is_sum and model.scorer.strongest_first()) or used
    ranked = sorted(ranked, key=lambda feature: model.features[feature].is_column)
    return [used.index(feature) for feature in ranked[:MOST_MEASURED]]


def _run_within(
    removals: Sequence[Removal], workers: Workers, seconds: float
) -> Iterator[dict[int, float]]:
    """Their costs, in order. Under a limit they go in rounds, and none starts after it."""
    end, at_once = working_seconds() + seconds, workers.count
    if seconds == math.inf:
        at_once = len(removals)
    while removals and (left := end - working_seconds()) > 0:
        each = left / math.ceil(len(removals) / at_once)
        calls = [replace(removal, seconds=each).run for removal in removals[:at_once]]
        yield from (costs for _, costs in sorted(workers.run(calls), key=itemgetter(0)))
        removals = removals[at_once:]


def _mean_costs(by_fold: Iterable[dict[int, float]]) -> dict[int, float]:
    """The mean cost of each feature over the folds that define it."""
    costs: dict[int, list[float]] = {}
    for own in by_fold:
        for feature, cost in own.items():
            if math.isfinite(cost):
                costs.setdefault(feature, []).append(cost)
    return {feature: float(np.mean(values)) + 0.0 for feature, values in costs.items()}


def _sampled(part: Part) -> Rows:
    pieces = math.ceil(len(part.positions) / _MOST_ROWS)
    chosen: Ints = assign_folds(part.target.strata, None, pieces, np.random.default_rng(0))
    return part.source.take(part.positions[chosen == 0])
