"""Several models on the same folds of one table."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelEstimator
from evofeat.evaluation.fits.budget import Slot
from evofeat.evaluation.fits.job import Job
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.rows import Fold, Part
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.verdict import Verdict, judge
from evofeat.evaluation.tasks.base import Answers, MetricSet, Target

_WARM_UP_ROWS = 100
_WARM_UP_SECONDS = 0.1
_LIMITS = {"max_effects": "limit on effects", "monotonic_cst": "directions"}


@dataclass(frozen=True)
class CrossValidation:
    estimators: Mapping[str, Any]
    folds: Sequence[Fold]

    @property
    def target(self) -> Target:
        """Of the table that the test rows come from."""
        return self.folds[0].test.source.target

    def jobs(self) -> list[Job]:
        return [Job(model, fold) for model in self.estimators.values() for fold in self.folds]

    def warm_up(self) -> None:
        """Fit evofeat's models briefly in this process, so that workers find them compiled."""
        train = self.folds[0].train
        few = Part(train.source, train.positions[:: 1 + len(train.positions) // _WARM_UP_ROWS])
        for model in self.estimators.values():
            if isinstance(model, ModelEstimator):
                # So few rows may not suit the settings; the real fits report what is wrong.
                with suppress(EvofeatError):
                    Job(model, Fold(few, few), 1, Slot(_WARM_UP_SECONDS)).run()

    def by_model(self, results: Sequence[Result | None]) -> dict[str, Sequence[Result]]:
        """The results of `jobs`, by model and then fold, for the models that have them all."""
        count, by_model = len(self.folds), dict[str, Sequence[Result]]()
        for position, name in enumerate(self.estimators):
            own = list(filter(None, results[position * count : (position + 1) * count]))
            if len(own) == count:
                by_model[name] = own
        return by_model

    def time_notes(self, results: Mapping[str, Sequence[Result]]) -> list[str]:
        cut = [name for name, by_fold in results.items() if any(r.is_cut_short for r in by_fold)]
        searches = [name for name in cut if results[name][0].unevolved]
        names_after = {
            "The time budget cut short the searches of": searches,
            "To keep to the time budget, these saw only a sample:": [
                name for name in cut if name not in searches
            ],
            "The time budget left no time for": [n for n in self.estimators if n not in results],
        }
        return [f"{opening} {', '.join(names)}." for opening, names in names_after.items() if names]

    def paired_scores(
        self, answers: Mapping[str, Sequence[Answers]], metric_set: MetricSet
    ) -> PairedScores:
        ratios = [len(fold.test.positions) / len(fold.train.positions) for fold in self.folds]
        parts = [fold.test for fold in self.folds]
        return PairedScores(parts, answers, metric_set, float(np.mean(ratios)))


def answers_by_model(
    results: Mapping[str, Sequence[Result]], name_reference: Callable[[str], str]
) -> dict[str, list[Answers]]:
    """Each model's answers, and after a search those of its learner alone."""
    answers = {}
    for name, by_fold in results.items():
        answers[name] = [result.answers for result in by_fold]
        if unevolved := [result.unevolved for result in by_fold if result.unevolved]:
            answers[name_reference(name)] = unevolved
    return answers


def verdict_on(
    paired: PairedScores, model: str, reference: str, metric: str, estimator: Any
) -> tuple[Verdict, str]:
    """The verdict on a search and its sentence."""
    difference = paired.differences(model, reference).get(metric)
    learner = "the same learner" if estimator._has_plain_form() else "C4.5"
    verdict, sentence = judge(
        metric, paired.scores(model), paired.scores(reference), difference, learner
    )
    limits = [words for name, words in _LIMITS.items() if getattr(estimator, name, None)]
    limits += [] if getattr(estimator, "missing_effects", True) else ["missing_effects=false"]
    if verdict == "worse" and limits:
        sentence += f" That learner was not held to your {' or '.join(limits)}, which may be why."
    return verdict, sentence
