"""The held-out estimate that goes with a fit on all rows."""

import math
from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from evofeat.estimators.base import model_of
from evofeat.evaluation.assessment import unknown_class_notes, yardstick_for
from evofeat.evaluation.contest import Contest, answers_by_model, verdict_on
from evofeat.evaluation.estimate import Estimate, Predictions
from evofeat.evaluation.evidence import gather_evidence
from evofeat.evaluation.fits.baselines import baselines
from evofeat.evaluation.fits.budget import Budget
from evofeat.evaluation.fits.checkpoint_folder import CheckpointFolder
from evofeat.evaluation.fits.job import on_one_core, result_of
from evofeat.evaluation.fits.result import Found, Result
from evofeat.evaluation.fits.schedule import OnFit, run_jobs
from evofeat.evaluation.fits.unevolved import WITHOUT_EVOLUTION
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Fold, Part, Rows, draw_folds
from evofeat.evaluation.scores.metrics import Answers
from evofeat.evaluation.scores.scoreboard import Scoreboard
from evofeat.evaluation.scores.verdict import (
    Verdict,
    beats_guessing,
    deciding_metric,
    unevolved_sentence,
)
from evofeat.storage import PathLike

_LEAST_SECONDS_FOR_EVIDENCE = 0.5


class HeldOut:
    """Made before the search, so that a checkpoint of other data or settings is refused at once.

    With `test` rows the final model is scored on them. Otherwise the whole search is repeated
    in `n_folds` folds of `rows`.
    """

    def __init__(
        self,
        estimator: Any,
        rows: Rows,
        n_folds: int,
        test: Rows | None,
        seed: int,
        checkpoint: PathLike | None = None,
    ) -> None:
        self._name, self._test = estimator._method, test
        models: dict[str, Any] = baselines(seed, getattr(estimator, "class_weight", None))
        if test is None:
            self._contest = Contest(
                {self._name: clone(estimator), **models}, draw_folds(rows, n_folds, seed)
            )
        else:
            self._contest = Contest(models, [Fold(Part.whole(rows), Part.whole(test))])
        self._folder = (
            None if checkpoint is None else CheckpointFolder(checkpoint, self._contest.jobs())
        )

    @property
    def n_searches(self) -> int:
        return len(self._contest.folds) if self._test is None else 0

    def estimate(
        self,
        fitted: Any,
        workers: Workers,
        budget: Budget | None = None,
        on_fit: OnFit = lambda done, total: None,
    ) -> Estimate:
        """`fitted` is the estimator, fitted on all rows, with its operating point."""
        model, folds = model_of(fitted), self._contest.folds
        results = self._results(fitted, workers, budget, on_fit)
        answers = answers_by_model(results, lambda _: WITHOUT_EVOLUTION, model.decide)
        yardstick = yardstick_for(model, folds[0].test.source, getattr(fitted, "scoring", None))
        board = self._contest.scoreboard(answers, yardstick)
        metric = deciding_metric(yardstick.scoring_name, Found.of(model).is_linear)
        verdict, sentence = self._verdict(board, metric, fitted)
        found = [result.found for result in results[self._name]] if self._test is None else None
        seconds = max(budget.seconds_left(), _LEAST_SECONDS_FOR_EVIDENCE) if budget else math.inf
        if len(folds) == 1 and workers.are_local:
            # So little is left to do that starting processes would take longer.
            workers = Workers()
        return Estimate(
            design=self._design(),
            n_folds=len(folds),
            model=self._name,
            reference=None if verdict is None else WITHOUT_EVOLUTION,
            metric=metric,
            verdict=verdict,
            sentence=sentence,
            scores={name: board.scores(name) for name in board.models},
            differences={name: board.differences(self._name, name) for name in board.models[1:]},
            evidence=gather_evidence(fitted, folds, found, yardstick, metric, workers, seconds),
            classes=[str(label) for label in yardstick.classes],
            positive=yardstick.positive,
            predictions=_predictions(board, answers[self._name]),
            notes=self._notes(fitted, board, results),
        )

    def _results(
        self, fitted: Any, workers: Workers, budget: Budget | None, on_fit: OnFit
    ) -> dict[str, Sequence[Result]]:
        results = run_jobs(self._contest.jobs(), workers, self._folder, budget, on_fit)
        by_model = self._contest.by_model(results)
        if self._test is None:
            return by_model
        with on_one_core():
            own = result_of(fitted, self._contest.folds[0].train.source, self._test)
        return {self._name: [own], **by_model}

    def _verdict(self, board: Scoreboard, metric: str, fitted: Any) -> tuple[Verdict | None, str]:
        if WITHOUT_EVOLUTION not in board.models:
            return None, unevolved_sentence(metric, board.scores(self._name)[metric])
        return verdict_on(board, self._name, WITHOUT_EVOLUTION, metric, fitted)

    def _design(self) -> str:
        folds = self._contest.folds
        tested, rows = len(folds[0].test.positions), folds[0].train.source
        if self._test is not None:
            return f"{tested:,} rows of a separate test file"
        whole = "" if rows.groups is None else ", groups kept whole"
        if len(folds) == 1:
            return f"{tested:,} of {len(rows):,} rows held out from a second fit{whole}"
        return f"{len(folds)}-fold cross-validation of the whole fit, {len(rows):,} rows{whole}"

    def _notes(
        self, fitted: Any, board: Scoreboard, results: dict[str, Sequence[Result]]
    ) -> list[str]:
        notes = unknown_class_notes(model_of(fitted), self._contest.folds[0].test.source)
        if not beats_guessing(board.scores(self._name)):
            notes.append("The held-out rows do not show that the model beats guessing (by AUC).")
        if getattr(fitted, "class_weight", None) is not None:
            notes.append(
                "class_weight shifts the probabilities towards the classes that it favours, so "
                "they are not the chances of real rows. A threshold leaves them as they are."
            )
        return notes + self._contest.time_notes(results)


def _predictions(board: Scoreboard, by_fold: list[Answers]) -> Predictions:
    answers = Answers.joined(by_fold)
    assert answers.proba is not None
    return Predictions(board.labels, answers.proba, answers.decided, board.weights)
