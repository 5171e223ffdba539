"""The scores of a comparison's models on one data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from evofeat.evaluation.cross_validation import CrossValidation, answers_by_model, verdict_on
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.fits.unevolved import WITHOUT_EVOLUTION
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.verdict import Verdict
from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.classes.cautions import certain_mistakes


class SearchVerdict(msgspec.Struct, frozen=True):
    verdict: Verdict
    metric: str
    sentence: str


@dataclass(frozen=True)
class DataSetScores:
    """The models on one data set. `differences` is by model, later model, and metric."""

    n_rows: int
    n_folds: int
    overall: tuple[str, ...]
    scores: dict[str, dict[str, Interval]]
    by_fold: dict[str, dict[str, list[float | None]]]
    differences: dict[str, dict[str, dict[str, Difference]]]
    sizes: dict[str, float]
    verdicts: dict[str, SearchVerdict]
    notes: list[str]


def scores_in(
    validation: CrossValidation, results: dict[str, Sequence[Result]], scoring: Any
) -> DataSetScores:
    answers = answers_by_model(results, reference_of)
    paired = validation.paired_scores(answers, validation.target.metric_set(scoring))
    found = {name: [r.found for r in by_fold if r.found] for name, by_fold in results.items()}
    verdicts, notes = {}, []
    for name, estimator in validation.estimators.items():
        if name in answers:
            notes += certain_mistakes(name, estimator, paired.target, Answers.joined(answers[name]))
        if reference_of(name) in answers:
            own_scoring = getattr(estimator, "scoring", None)
            own, pair = validation.target.metric_set(own_scoring), (name, reference_of(name))
            metric = own.main_metric(any(f.is_linear for f in found[name]))
            judged = paired
            if own_scoring is not None:
                judged = validation.paired_scores({model: answers[model] for model in pair}, own)
            verdict, sentence = verdict_on(judged, *pair, metric, estimator)
            verdicts[name] = SearchVerdict(verdict, metric, sentence)
    return DataSetScores(
        n_rows=len(validation.folds[0].test.source),
        n_folds=len(validation.folds),
        overall=paired.metric_set.overall,
        scores={model: paired.scores(model) for model in paired.models},
        by_fold={model: _by_fold(paired, model) for model in paired.models},
        differences={
            model: {other: paired.differences(model, other) for other in paired.models[later:]}
            for later, model in enumerate(paired.models, 1)
        },
        sizes={name: float(np.mean([f.size for f in own])) for name, own in found.items() if own},
        verdicts=verdicts,
        notes=notes,
    )


def reference_of(name: str) -> str:
    return f"{name} {WITHOUT_EVOLUTION}"


def _by_fold(paired: PairedScores, model: str) -> dict[str, list[float | None]]:
    return {
        metric: [value if math.isfinite(value) else None for value in values.tolist()]
        for metric, values in paired.by_part(model).items()
    }
