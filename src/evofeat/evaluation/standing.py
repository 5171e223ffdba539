"""How the models of a comparison stand on one data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from evofeat.evaluation.contest import Contest, answers_by_model, verdict_on
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.fits.unevolved import WITHOUT_EVOLUTION
from evofeat.evaluation.scores.metrics import Yardstick, default_positive
from evofeat.evaluation.scores.scoreboard import Scoreboard
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.verdict import Verdict, deciding_metric


class Judgement(msgspec.Struct, frozen=True):
    verdict: Verdict
    metric: str
    sentence: str


@dataclass(frozen=True)
class Standing:
    """The models on one data set. `differences` is by model, later model, and metric."""

    n_rows: int
    n_folds: int
    scores: dict[str, dict[str, Interval]]
    by_fold: dict[str, dict[str, list[float | None]]]
    differences: dict[str, dict[str, dict[str, Difference]]]
    sizes: dict[str, float]
    verdicts: dict[str, Judgement]


def standing_in(contest: Contest, results: dict[str, Sequence[Result]], scoring: Any) -> Standing:
    answers = answers_by_model(results, reference_of)
    board = contest.scoreboard(answers, yardstick_of(contest, scoring))
    found = {name: [r.found for r in by_fold if r.found] for name, by_fold in results.items()}
    verdicts = {}
    for name, estimator in contest.estimators.items():
        if reference_of(name) in answers:
            own = yardstick_of(contest, getattr(estimator, "scoring", None))
            own_board = board
            if own.needs_scorer:
                pair = {model: answers[model] for model in (name, reference_of(name))}
                own_board = contest.scoreboard(pair, own)
            metric = deciding_metric(own.scoring_name, any(f.is_linear for f in found[name]))
            verdict, sentence = verdict_on(own_board, name, reference_of(name), metric, estimator)
            verdicts[name] = Judgement(verdict, metric, sentence)
    return Standing(
        n_rows=len(contest.folds[0].test.source),
        n_folds=len(contest.folds),
        scores={model: board.scores(model) for model in board.models},
        by_fold={model: _by_fold(board, model) for model in board.models},
        differences={
            model: {other: board.differences(model, other) for other in board.models[later:]}
            for later, model in enumerate(board.models, 1)
        },
        sizes={name: float(np.mean([f.size for f in own])) for name, own in found.items() if own},
        verdicts=verdicts,
    )


def reference_of(name: str) -> str:
    return f"{name} {WITHOUT_EVOLUTION}"


def _by_fold(board: Scoreboard, model: str) -> dict[str, list[float | None]]:
    return {
        metric: [value if math.isfinite(value) else None for value in values.tolist()]
        for metric, values in board.by_part(model).items()
    }


def yardstick_of(contest: Contest, scoring: Any) -> Yardstick:
    classes = contest.folds[0].test.source.classes
    return Yardstick(classes, default_positive(classes), scoring)
