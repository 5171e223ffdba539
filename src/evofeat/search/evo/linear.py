"""The search for a logistic model over formulas.

It starts from the plain columns, and evolves terms on the labels at the full price of their
descriptions, which finds a clean rule if there is one. On a small table it then consults a
committee of flexible models. If that predicts the labels better, the search goes on, on the
committee's probabilities.
"""

from itertools import islice
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.fitness.problem import Problem
from evofeat.formula.formula import Formula
from evofeat.learners.logistic import Targets
from evofeat.model.model import Solution
from evofeat.search.evo import guide
from evofeat.search.evo.finishing import in_user_units, needed_clipping, smaller_models
from evofeat.search.evo.front import Point, front_of, log_probability
from evofeat.search.evo.moves import Findings, find_moves
from evofeat.search.evo.opening import affordable_atoms, ridge_model, with_strongest_atoms
from evofeat.search.evo.pruning import prune
from evofeat.search.evo.space import Space
from evofeat.search.evo.trials import regrow, try_move
from evofeat.search.evo.tuning import toggle_floor, tune
from evofeat.search.evo.workbench import Draft, Fitted, Prices, Workbench
from evofeat.search.progress import Record
from evofeat.search.run import Run

Stage = Literal["columns", "labels", "guide", "finished"]

# On the labels.
LENGTH_PRICE = 1.0
NODE_PRICE_A_ROW = 1e-4
LABEL_PROPOSALS = 600
CYCLES_BEFORE_GUIDE = 7
MOST_LABEL_CYCLES = 40
GUIDE_MUST_WIN_BY = 2.0
# On the guide, whose rows weigh the same in all for every table.
GUIDE_WEIGHT = 10_000.0
GUIDE_PRICES = Prices(length=0.0, node=4.0, pair=0.0)
GUIDE_PRECISION = 3.0
GUIDE_PROPOSALS = 400
MOST_GUIDE_CYCLES = 16
# On both.
TRIALS = 4
POOL = 12
PATIENCE = 5
_LEAST_PROGRESS = 0.5
_LEAST_PROMISE = -1.0
_REMEMBERED_FAILURES = 20
_CYCLES_BETWEEN_FLOOR_TESTS = 3
_CONFIRMING_SAMPLES = 10


class LinearState(msgspec.Struct, frozen=True):
    """`seed` draws the confirming rows and the guide. `anchor` holds the terms that the guide
    was shown, and is None while the search follows the labels. `idle` counts cycles without
    progress.
    """

    seed: int
    stage: Stage
    draft: Draft | None = None
    anchor: tuple[Formula, ...] | None = None
    cycle: int = 0
    idle: int = 0
    pool: tuple[Formula, ...] = ()
    failures: tuple[Formula, ...] = ()


class LinearSearch:
    state_type = LinearState

    def __init__(self, problem: Problem, space: Space, sample_size: int | None) -> None:
        self._problem = problem
        self._space = space
        self._sample_size = sample_size or problem.n_rows
        self._confirming: tuple[Problem, Workbench] | None = None
        self._guided: tuple[Workbench, float] | None = None

    def start(self, rng: np.random.Generator) -> LinearState:
        return LinearState(int(rng.integers(2**63)), "columns")

    def is_finished(self, state: LinearState) -> bool:
        return state.stage == "finished"

    def step(
        self, state: LinearState, rng: np.random.Generator, run: Run
    ) -> tuple[LinearState, Record]:
        bench = self._bench(state, run)
        if state.draft is None:
            model = self._opening(bench)
            stage: Stage = "labels" if self._space.atoms.formulas else "finished"
            record = _record(state.stage, bench, model, np.zeros(1))
            return replace(state, stage=stage, draft=model.draft()), record
        before = bench.fit(state.draft)
        findings = self._findings(state, bench, before, rng, run)
        moves = list(islice(findings.moves, POOL))
        model, failures = before, list(state.failures)
        promising = [m for m in moves if m.gain > _LEAST_PROMISE and m.formula not in failures]
        for move in promising[:TRIALS]:
            run.check()
            changed = try_move(bench, model, move)
            failures += [move.formula] * (changed is model)
            model = changed
        model = _tidied(state, bench, model, run)
        following = replace(
            state,
            draft=model.draft(),
            cycle=state.cycle + 1,
            idle=0 if model.score > before.score + _LEAST_PROGRESS else state.idle + 1,
            pool=tuple(move.formula for move in moves),
            failures=tuple(failures[-_REMEMBERED_FAILURES:]),
        )
        record = _record(state.stage, bench, model, findings.gains + before.score - model.score)
        return self._next_stage(following, model, run), record

    def front(self, state: LinearState) -> list[Point]:
        """The model fitted on all rows, and its smaller forms."""
        bench = self._bench(state, Run())
        model = self._opening(bench) if state.draft is None else bench.fit(state.draft)
        scalings = needed_clipping(bench, model)
        bench = Workbench(bench.data, bench.targets, self._space, bench.prices, scalings)
        model = bench.fit(model.draft())
        # A search that was cut short has no time for every size.
        stride = 1 / 12 if self.is_finished(state) else 1 / 2
        solutions = [in_user_units(bench, m) for m in smaller_models(bench, model, stride)]
        if state.anchor is None and bench.n_rows < self._problem.n_rows:
            bench = Workbench.of_labels(self._problem, self._space, bench.prices, scalings)
            model = bench.fit(model.draft())
        return front_of([*solutions, in_user_units(bench, model)], self._problem, log_probability)

    def _opening(self, bench: Workbench) -> Fitted:
        return prune(bench, ridge_model(bench, self._with_atoms(bench, self._space.given)))

    def _with_atoms(self, bench: Workbench, terms: tuple[Formula, ...]) -> tuple[Formula, ...]:
        return with_strongest_atoms(bench, terms, affordable_atoms(bench), self._space.max_size)

    def _findings(
        self,
        state: LinearState,
        bench: Workbench,
        model: Fitted,
        rng: np.random.Generator,
        run: Run,
    ) -> Findings:
        if state.anchor is not None:
            return find_moves(bench, model, state.pool, GUIDE_PROPOSALS, rng, run)
        if self._problem.n_rows > self._sample_size:
            sample = self._problem.take(self._problem.sample_rows(self._sample_size, rng))
            share = sample.n_rows / bench.n_rows
            prices = Prices(*(price * share for price in bench.prices))
            bench = Workbench.of_labels(sample, self._space, prices)
            model = bench.fit(model.draft())
        return find_moves(bench, model, state.pool, LABEL_PROPOSALS, rng, run)

    def _next_stage(self, state: LinearState, model: Fitted, run: Run) -> LinearState:
        if state.stage == "labels" and state.cycle == CYCLES_BEFORE_GUIDE:
            guided = self._guided_state(state, model, run)
            if guided is not None:
                return guided
        on_guide = state.stage == "guide"
        is_stuck = state.idle >= PATIENCE and (on_guide or state.cycle >= CYCLES_BEFORE_GUIDE)
        if is_stuck or state.cycle >= (MOST_GUIDE_CYCLES if on_guide else MOST_LABEL_CYCLES):
            return replace(state, stage="finished")
        return state

    def _guided_state(self, state: LinearState, model: Fitted, run: Run) -> LinearState | None:
        """A start on the guide, if that predicts the labels better than the model explains them."""
        if self._problem.n_rows > min(guide.MOST_ROWS, self._sample_size):
            return None
        labelled = self._labelled(state.seed)[1]
        bench, held_out = self._guide(state.seed, model.terms, run)
        # The score prices the intercepts, which a held-out likelihood gets almost free.
        blank = labelled.fit(labelled.fresh_draft(()))
        explained = model.score - blank.score + blank.posterior.likelihood.log
        if held_out < explained + GUIDE_MUST_WIN_BY:
            return None
        terms = self._with_atoms(bench, model.terms)
        opening = prune(bench, bench.fit(bench.fresh_draft(terms, GUIDE_PRECISION)))
        return LinearState(state.seed, "guide", opening.draft(), model.terms, pool=state.pool)

    def _bench(self, state: LinearState, run: Run) -> Workbench:
        if state.anchor is None:
            return self._labelled(state.seed)[1]
        return self._guide(state.seed, state.anchor, run)[0]

    def _labelled(self, seed: int) -> tuple[Problem, Workbench]:
        """The rows that confirm moves: all, or several samples' worth."""
        if self._confirming is None:
            problem = self._problem
            size = self._sample_size * max(1, _CONFIRMING_SAMPLES // problem.n_classes)
            if size < problem.n_rows:
                problem = problem.take(problem.sample_rows(size, np.random.default_rng([seed, 0])))
            node_price = NODE_PRICE_A_ROW * problem.weights.sum()
            prices = Prices(LENGTH_PRICE, node_price, node_price)
            self._confirming = problem, Workbench.of_labels(problem, self._space, prices)
        return self._confirming

    def _guide(self, seed: int, anchor: tuple[Formula, ...], run: Run) -> tuple[Workbench, float]:
        if self._guided is None:
            problem, labelled = self._labelled(seed)
            advice = guide.consult(labelled, problem, anchor, np.random.default_rng([seed, 1]), run)
            targets = Targets(advice.targets.proba, advice.targets.weights * GUIDE_WEIGHT)
            bench = Workbench(advice.data, targets, self._space, GUIDE_PRICES)
            self._guided = bench, advice.held_out_log_likelihood
        return self._guided


def plain_solution(problem: Problem, space: Space) -> Solution:
    """The ridge model on the plain columns, without a search."""
    bench = Workbench.of_labels(problem, space, Prices(LENGTH_PRICE, 0.0, 0.0))
    atoms = with_strongest_atoms(bench, (), affordable_atoms(bench))
    return in_user_units(bench, tune(bench, ridge_model(bench, atoms), rounds=3))


def _tidied(state: LinearState, bench: Workbench, model: Fitted, run: Run) -> Fitted:
    run.check()
    model = regrow(bench, model)
    run.check()
    model = prune(bench, model)
    if state.anchor is not None:
        return model
    run.check()
    model = tune(bench, model)
    return toggle_floor(bench, model) if state.cycle % _CYCLES_BETWEEN_FLOOR_TESTS == 1 else model


def _record(stage: str, bench: Workbench, model: Fitted, gains: np.ndarray) -> Record:
    """Fitness is the score for each unit of weight; a proposal's is its estimated score."""
    weight = float(bench.targets.weights.sum())
    mean = model.score + (float(gains.mean()) if len(gains) else 0.0)
    return Record(stage, model.score / weight, mean / weight, len(gains))
