"""The course of `evofeat fit`: check, search, save, estimate, report."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from evofeat.cli.decision import Decision
from evofeat.cli.fit_summary import estimate_text, fit_json
from evofeat.cli.follow_up import follow_up_hints
from evofeat.cli.importing import importing
from evofeat.cli.model_text import abridged_model_text, model_text
from evofeat.cli.options import INTERRUPTED
from evofeat.cli.output import print_json, tell, tell_notes
from evofeat.cli.outputs import OutputFolder
from evofeat.cli.pacing import FitPacing, default_folds, fit_budget, workers_for
from evofeat.cli.progress import announce_compiling, showing
from evofeat.errors import EvofeatError, warn
from evofeat.escaping import printable
from evofeat.estimators.base import model_of
from evofeat.estimators.searching import SearchEstimator, ran_out_of_time
from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.fits.budget import tighter
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.held_out import HeldOut
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.split import latest_held_out
from evofeat.evaluation.validation.subgroups import Subgroup, largest_groups
from evofeat.table.datasets.training import TrainingTable


@dataclass(frozen=True)
class Request:
    """The options of `fit`. The command `started` at that time by `time.monotonic`."""

    decision: Decision
    folds: int | None
    seed: int
    jobs: int
    partners: Workers
    seconds: float | None
    checkpoint: Path | None
    out: Path
    command: str
    started: float


class Fitting:
    """Making one raises every error that can be foreseen, so that no search is wasted."""

    def __init__(
        self, estimator: Any, rows: Rows, table: TrainingTable, test: Rows | None, request: Request
    ) -> None:
        self._estimator, self._table, self._request = estimator, table, request
        self._rows, self._cautions = rows, list[str]()
        self._decide = request.decision.prepare(estimator, self._rows.target)
        self._is_interrupted = False
        self._group_names = (test or rows).group_names
        self._groups: dict[str, dict[str, Subgroup]] = {}
        self._out = OutputFolder(request.out, request.checkpoint)
        self._held_out = self._plan_held_out(test)

    def run(self, as_json: bool) -> None:
        announce_compiling()
        pacing = self._fit_on_all_rows()
        self._save_model()
        model = model_of(self._estimator)
        self._find_cautions()
        # Anywhere else the output waits, so that a closed pipe cannot cost the report.
        is_shown = sys.stdout.isatty() and not as_json
        if is_shown:
            print(abridged_model_text(model, self._out.model_path), end="\n\n")
        estimate, report_path = self._estimate_and_report(pacing)
        if as_json:
            files = {"model_file": self._out.model_path, "report_file": report_path}
            warnings = [*self._table.account.warnings, *self._cautions]
            facts = {"warnings": warnings, "interrupted": self._is_interrupted}
            print_json(fit_json(model, self._rows.target, estimate, self._groups) | facts | files)
        else:
            sections = [] if is_shown else [model_text(model)]
            sections += [estimate_text(estimate)] if estimate else []
            saved = " and ".join(str(path) for path in (self._out.model_path, report_path) if path)
            print(*sections, printable(f"Saved {saved}"), sep="\n\n")
        if self._is_interrupted:
            resume = " The same command resumes." if self._request.checkpoint else ""
            tell(f"Interrupted: the best model so far is saved, with no report.{resume}")
            raise typer.Exit(INTERRUPTED)

    def _plan_held_out(self, test: Rows | None) -> HeldOut | None:
        request, folds = self._request, self._request.folds
        folder = None if request.checkpoint is None else f"{request.checkpoint}.folds"
        if (order := self._table.order) is not None:
            weights = self._table.weights
            split = latest_held_out(self._rows, order if weights is None else order[weights > 0])
            return HeldOut(self._estimator, self._rows, split, None, request.seed, folder)
        if folds is None:
            # A checkpoint must keep its folds when the budget changes.
            seconds = None if request.checkpoint else request.seconds
            folds = default_folds(self._rows, seconds)
        if folds == 0:
            return None
        return HeldOut(self._estimator, self._rows, folds, test, request.seed, folder)

    def _fit_on_all_rows(self) -> FitPacing:
        request, held_out = self._request, self._held_out
        budget, spent = None, time.monotonic() - request.started
        if request.seconds is not None:
            budget = fit_budget(request.seconds, spent, self._rows, held_out is not None)
        workers = workers_for(request.jobs, request.seconds, request.partners)
        pacing = FitPacing(
            workers, request.partners, budget, held_out.n_searches if held_out else 0
        )
        if isinstance(self._estimator, SearchEstimator):
            self._search_within(pacing.first_share)
        else:
            self._fit("Fitting")
        pacing.learn_from(self._estimator, self._rows)
        return pacing

    def _search_within(self, seconds: float | None) -> None:
        estimator, checkpoint = self._estimator, self._request.checkpoint
        own_limit = estimator.max_time
        limit = own_limit if seconds is None else tighter(own_limit, seconds)
        estimator.set_params(checkpoint=checkpoint, max_time=limit)
        self._fit("Searching", groups=self._table.groups)
        # The share differs from run to run, and the saved model should not.
        estimator.max_time = own_limit
        if ran_out_of_time(estimator):
            remedy = "The same command takes it further" if checkpoint else "More time may help"
            tell_notes([f"The time budget ended the search before it was finished. {remedy}."])

    def _fit(self, verb: str, **arguments: Any) -> None:
        estimator, table = self._estimator, self._table
        if table.outcome.exposure is not None:
            arguments["exposure"] = table.outcome.exposure
        try:
            with showing(f"{verb} on {len(self._rows):,} rows"):
                estimator.fit(table.X, table.outcome.y, sample_weight=table.weights, **arguments)
        except KeyboardInterrupt:
            if not estimator.__sklearn_is_fitted__():
                tell("Interrupted before there was a model to save.")
                raise
            self._is_interrupted = True

    def _save_model(self) -> None:
        self._decide()
        self._out.save_model(self._estimator)

    def _find_cautions(self) -> None:
        """What the fitted model shows to be doubtful about the rows."""
        hints = follow_up_hints(model_of(self._estimator), self._rows.X, self._rows.target.strata)
        self._cautions = [*getattr(self._estimator, "_cautions", ()), *hints]
        if self._held_out is None:  # An estimate has these among its own notes.
            class_weight = getattr(self._estimator, "class_weight", None)
            self._cautions += self._rows.target.notes(model_of(self._estimator), class_weight)
        for caution in self._cautions:
            warn(caution)

    def _estimate_and_report(self, pacing: FitPacing) -> tuple[Estimate | None, Path | None]:
        estimate = None
        if self._is_interrupted:
            return None, None
        try:
            if self._held_out is not None:
                with showing("Testing on held-out rows") as display:
                    estimate = self._held_out.estimate(
                        self._estimator, pacing.workers, pacing.budget, display.on_fit
                    )
                    self._score_groups(estimate)
            with showing("Writing the report"):
                self._write_report(estimate)
        except KeyboardInterrupt:
            self._is_interrupted = True
            return estimate, None
        except EvofeatError as error:
            saved = f"The model is saved in {self._out.model_path}, but what follows it failed."
            raise EvofeatError(f"{saved} {error}") from error
        return estimate, self._out.report_path

    def _score_groups(self, estimate: Estimate) -> None:
        if groups := largest_groups(estimate.held_out, estimate.metric_set, self._group_names):
            columns = self._table.account.columns
            self._groups = {column.name: groups for column in columns if column.role == "group"}

    def _write_report(self, estimate: Estimate | None) -> None:
        with importing():
            from evofeat.report.page import report_html

        table, request = self._table, self._request
        html = report_html(
            self._estimator,
            self._rows,
            estimate=estimate,
            account=table.account,
            cautions=self._cautions,
            groups=self._groups,
            command=request.command,
            seed=request.seed,
        )
        self._out.save_report(html.encode(errors="backslashreplace"))
