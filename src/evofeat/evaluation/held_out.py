"""The held-out estimate that goes with a fit on all rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from evofeat.estimators.base import model_of
from evofeat.evaluation.cross_validation import CrossValidation, answers_by_model, verdict_on
from evofeat.evaluation.estimate import Estimate, HeldOutRows
from evofeat.evaluation.evidence import gather_evidence
from evofeat.evaluation.fits.budget import Budget
from evofeat.evaluation.fits.checkpoint_folder import CheckpointFolder
from evofeat.evaluation.fits.job import on_one_core, result_of
from evofeat.evaluation.fits.result import Found, Result
from evofeat.evaluation.fits.schedule import OnFit, run_jobs
from evofeat.evaluation.fits.unevolved import WITHOUT_EVOLUTION
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Fold, Part, Rows, draw_folds
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.verdict import (
    Verdict,
    beats_guessing,
    unevolved_sentence,
)
from evofeat.evaluation.scores.wording import about, metric_title
from evofeat.evaluation.split import Split
from evofeat.evaluation.tasks.base import Answers, undefined_notes
from evofeat.evaluation.tasks.classes.cautions import certain_mistakes, few_found
from evofeat.storage import PathLike


class HeldOut:
    """Made before the search, so that a checkpoint of other data or settings is refused at once.

    With `test` rows the final model is scored on them. Otherwise the whole search is repeated
    in that many `folds` of `rows`, or on the earlier rows of a split.
    """

    def __init__(
        self,
        estimator: Any,
        rows: Rows,
        folds: int | Split,
        test: Rows | None,
        seed: int,
        checkpoint: PathLike | None = None,
    ) -> None:
        self._name, self._test = estimator._method, test
        self._split = folds if isinstance(folds, Split) else None
        models = rows.target.baselines(seed, getattr(estimator, "class_weight", None))
        if test is None:
            drawn = [folds.fold] if isinstance(folds, Split) else draw_folds(rows, folds, seed)
            self._validation = CrossValidation({self._name: clone(estimator), **models}, drawn)
        else:
            self._validation = CrossValidation(models, [Fold(Part.whole(rows), Part.whole(test))])
        self._folder = (
            None if checkpoint is None else CheckpointFolder(checkpoint, self._validation.jobs())
        )

    @property
    def n_searches(self) -> int:
        return len(self._validation.folds) if self._test is None else 0

    def estimate(
        self,
        fitted: Any,
        workers: Workers,
        budget: Budget | None = None,
        on_fit: OnFit = lambda done, total: None,
    ) -> Estimate:
        """`fitted` is the estimator, fitted on all rows, with its operating point."""
        model, folds = model_of(fitted), self._validation.folds
        results = self._results(fitted, workers, budget, on_fit)
        target, answers = (
            self._validation.target,
            answers_by_model(results, lambda _: WITHOUT_EVOLUTION),
        )
        for name in answers.keys() - {target.guess}:
            answers[name] = [target.as_decided(model, given) for given in answers[name]]
        metric_set = target.metric_set(getattr(fitted, "scoring", None), model)
        paired = self._validation.paired_scores(answers, metric_set)
        metric = metric_set.main_metric(Found.of(model).is_linear)
        verdict, sentence = self._verdict(paired, metric, fitted)
        found = [result.found for result in results[self._name]] if self._test is None else None
        seconds = budget.seconds_left() if budget else math.inf
        if len(folds) == 1 and workers.are_local:
            # So little is left to do that starting processes would take longer.
            workers = Workers()
        groups = folds[0].test.source.groups
        held_out = HeldOutRows(
            paired.target,
            Answers.joined(answers[self._name]),
            paired.weights,
            None if groups is None else np.concatenate([fold.test.units for fold in folds]),
        )
        return Estimate(
            design=self._design(),
            n_folds=len(folds),
            model=self._name,
            reference=None if verdict is None else WITHOUT_EVOLUTION,
            metric=metric,
            verdict=verdict,
            sentence=sentence,
            scores={name: paired.scores(name) for name in paired.models},
            differences={name: paired.differences(self._name, name) for name in paired.models[1:]},
            evidence=gather_evidence(fitted, folds, found, metric_set, metric, workers, seconds),
            metric_set=metric_set,
            held_out=held_out,
            notes=[*self._notes(fitted, paired, results), *few_found(held_out, metric_set)],
        )

    def _results(
        self, fitted: Any, workers: Workers, budget: Budget | None, on_fit: OnFit
    ) -> dict[str, Sequence[Result]]:
        results = run_jobs(self._validation.jobs(), workers, self._folder, budget, on_fit)
        by_model = self._validation.by_model(results)
        if self._test is None:
            return by_model
        with on_one_core():
            own = result_of(fitted, self._validation.folds[0].train.source, self._test)
        return {self._name: [own], **by_model}

    def _verdict(
        self, paired: PairedScores, metric: str, fitted: Any
    ) -> tuple[Verdict | None, str]:
        if WITHOUT_EVOLUTION not in paired.models:
            return None, unevolved_sentence(metric, paired.scores(self._name)[metric])
        return verdict_on(paired, self._name, WITHOUT_EVOLUTION, metric, fitted)

    def _design(self) -> str:
        folds = self._validation.folds
        tested, rows = len(folds[0].test.positions), folds[0].train.source
        if self._test is not None:
            return f"{tested:,} rows of a separate test file"
        if self._split is not None:
            return self._split.design
        whole = "" if rows.groups is None else ", groups kept whole"
        if len(folds) == 1:
            return f"{tested:,} of {len(rows):,} rows held out from a second fit{whole}"
        return f"{len(folds)}-fold cross-validation of the whole fit, {len(rows):,} rows{whole}"

    def _notes(
        self, fitted: Any, paired: PairedScores, results: dict[str, Sequence[Result]]
    ) -> list[str]:
        class_weight = getattr(fitted, "class_weight", None)
        notes = self._validation.target.notes(model_of(fitted), class_weight)
        answers = Answers.joined([result.answers for result in results[self._name]])
        notes += undefined_notes(answers)
        notes += certain_mistakes(self._name, fitted, paired.target, answers)
        notes += [] if self._split is None else self._split.notes
        tested = [fold.test for fold in self._validation.folds]
        if (
            tested[0].source.groups is not None
            and len({*np.concatenate([t.units for t in tested])}) == 1
        ):
            notes.append("The held-out rows are of one group. Other groups may score differently.")
        if not beats_guessing(paired.scores(self._name)):
            by = next(
                metric_title(m) for m in paired.metric_set.overall if about(m).chance is not None
            )
            notes.append(f"The held-out rows do not show that the model beats guessing (by {by}).")
        return notes + self._validation.time_notes(results)
