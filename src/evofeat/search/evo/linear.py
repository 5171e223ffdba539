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

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.model.model import Solution
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.benches import GUIDE_PRECISION, SOFTENING, Benches
from evofeat.search.evo.finishing import in_user_units, needed_clipping, smaller_models
from evofeat.search.evo.front import Point, front_of, log_probability
from evofeat.search.evo.moves import Findings, find_moves, screen_again
from evofeat.search.evo.opening import affordable_atoms, ridge_model, with_strongest_atoms
from evofeat.search.evo.pruning import prune
from evofeat.search.evo.rebuilding import rebuild
from evofeat.search.evo.space import Space
from evofeat.search.evo.trials import regrow, try_moves
from evofeat.search.evo.tuning import toggle_floor, tune
from evofeat.search.evo.twins import without_twins
from evofeat.search.evo.workbench import Draft, Fitted, Prices, Workbench
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run

Stage = Literal["columns", "labels", "guide"]

_LEAST_PROPOSALS = {"labels": 400, "guide": 200}
_MOST_PROPOSALS = 2000
_ROWS_A_FURTHER_PROPOSAL = 3
_MOST_CYCLES = {"labels": 40, "guide": 7}
_TRIALS = {"labels": 4, "guide": 6}
_ROWS_A_FURTHER_CYCLE = 120
_CYCLES_BEFORE_GUIDE = 6
_PATIENCE = {"labels": 5, "guide": 3}
_LEAST_PROGRESS = 0.5
_POOL = 8
_CYCLES_BETWEEN_FLOOR_TESTS = 3


class LinearState(msgspec.Struct, frozen=True):
    """`anchor` holds the terms that the guide was shown, `pool` the last cycle's best proposals,
    and `failures` some that a fit turned down. `idle` counts the cycles since the last progress.
    """

    seed: int
    stage: Stage
    draft: Draft | None = None
    anchor: tuple[Formula, ...] = ()
    cycle: int = 0
    idle: int = 0
    pool: tuple[Formula, ...] = ()
    failures: tuple[Formula, ...] = ()


class LinearSearch:
    state_type = LinearState

    def __init__(self, problem: Problem, space: Space, sample_size: int | None) -> None:
        self._problem = problem
        self._space = space
        self._sample_size = sample_size
        self._known_benches: Benches | None = None

    def start(self, rng: np.random.Generator) -> LinearState:
        return LinearState(int(rng.integers(2**63)), "columns")

    def is_finished(self, state: LinearState) -> bool:
        if state.stage == "columns":
            return False
        may_stop = state.stage == "guide" or state.cycle > _CYCLES_BEFORE_GUIDE
        is_idle = may_stop and state.idle >= _PATIENCE[state.stage]
        is_stuck = is_idle or not self._space.atoms.formulas
        return is_stuck or state.cycle >= _MOST_CYCLES[state.stage] + self._further_cycles(state)

    def step(
        self, state: LinearState, rng: np.random.Generator, run: Run
    ) -> tuple[LinearState, Record]:
        bench = self._bench(state, run)
        if state.draft is None:
            model = self._opening(bench)
            record = _record(state.stage, bench, model, np.array([model.score]))
            return replace(state, stage="labels", draft=model.draft()), record
        before = bench.fit(state.draft)
        findings = self._findings(state, bench, before, rng, run)
        moves = list(islice(findings.moves, _POOL))
        trials = _TRIALS[state.stage]
        model, failures = try_moves(bench, before, moves, trials, state.failures, run)
        model = _tidied(state, bench, model, rng, run)
        following = replace(
            state,
            draft=model.draft(),
            cycle=state.cycle + 1,
            idle=0 if model.score > before.score + _LEAST_PROGRESS else state.idle + 1,
            pool=tuple(move.formula for move in moves),
            failures=failures,
        )
        if state.stage == "labels" and following.cycle == _CYCLES_BEFORE_GUIDE:
            following = self._after_consulting(following, model, run)
        return following, _record(state.stage, bench, model, before.score + findings.gains)

    def front(self, state: LinearState) -> list[Point]:
        """The model fitted on all rows, and its smaller forms."""
        if state.stage == "guide" and state.cycle == 0:
            return self.front(self._before_guide(state))
        bench = self._bench(state, Run())
        model = self._opening(bench) if state.draft is None else bench.fit(state.draft)
        scalings = needed_clipping(bench, model)
        bench = Workbench(bench.data, bench.targets, self._space, bench.prices, scalings)
        model = bench.fit(model.draft())
        steepness = 1.0
        if state.stage == "guide":
            bench, model = without_twins(bench, model)
            steepness = SOFTENING
        # A search that was cut short has no time for every size.
        smaller = smaller_models(bench, model, stride=1 / 12 if self.is_finished(state) else 1 / 2)
        solutions = [in_user_units(bench, each, steepness) for each in smaller]
        if bench.n_rows < self._problem.n_rows:
            bench = Workbench.of_labels(self._problem, self._space, bench.prices, scalings)
            model = bench.fit(model.draft())
        solutions.append(in_user_units(bench, model, steepness))
        return front_of(solutions, self._problem, log_probability)

    def _before_guide(self, state: LinearState) -> LinearState:
        """The guide stage opens with plain columns, which are worse than the labels' terms."""
        bench = self.benches(state).labelled
        model = prune(bench, ridge_model(bench, state.anchor))
        return LinearState(state.seed, "labels", model.draft())

    def _further_cycles(self, state: LinearState) -> int:
        return self._problem.n_rows // _ROWS_A_FURTHER_CYCLE if state.stage == "guide" else 0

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
        sample = bench if state.stage == "guide" else self.benches(state).sample(rng)
        further = self._problem.n_rows // _ROWS_A_FURTHER_PROPOSAL
        count = min(_LEAST_PROPOSALS[state.stage] + further, _MOST_PROPOSALS)
        if sample is bench:
            return find_moves(bench, model, state.pool, count, rng, run)
        found = find_moves(sample, sample.fit(model.draft()), state.pool, count, rng, run)
        return screen_again(bench, model, found, run)

    def _after_consulting(self, state: LinearState, model: Fitted, run: Run) -> LinearState:
        if not self.benches(state).guide_beats(model, run):
            return replace(state, idle=0)
        bench = self.benches(state).guided(model.terms, run)
        run.check()
        # Some of the labels' terms are luck, so they must compete again as proposals.
        draft = bench.fresh_draft(self._with_atoms(bench, self._space.given), GUIDE_PRECISION)
        opening = prune(bench, bench.fit(draft))
        pool = tuple(term for term in model.terms if not is_atom(term))
        return LinearState(state.seed, "guide", opening.draft(), model.terms, pool=pool)

    def _bench(self, state: LinearState, run: Run) -> Workbench:
        benches = self.benches(state)
        return benches.guided(state.anchor, run) if state.stage == "guide" else benches.labelled

    def benches(self, state: LinearState) -> Benches:
        if self._known_benches is None:
            self._known_benches = Benches(self._problem, self._space, self._sample_size, state.seed)
        return self._known_benches


def plain_solution(problem: Problem, space: Space) -> Solution:
    """The ridge model on the plain columns, without a search."""
    bench = Workbench.of_labels(problem, space, Prices(0.0, 0.0, 0.0))
    atoms = with_strongest_atoms(bench, (), affordable_atoms(bench))
    return in_user_units(bench, tune(bench, ridge_model(bench, atoms), rounds=3))


def _tidied(
    state: LinearState, bench: Workbench, model: Fitted, rng: np.random.Generator, run: Run
) -> Fitted:
    run.check()
    model = regrow(bench, model)
    run.check()
    model = prune(bench, model)
    if state.stage == "guide":
        return model
    run.check()
    # A sharp rule needs several rounds to grow as steep as it should.
    model = tune(bench, model, rounds=1 if state.cycle < _CYCLES_BEFORE_GUIDE else 3)
    if state.cycle >= _CYCLES_BEFORE_GUIDE and state.idle:
        model = rebuild(bench, model, state.idle - 1, rng, run)
    run.check()
    return toggle_floor(bench, model) if state.cycle % _CYCLES_BETWEEN_FLOOR_TESTS == 1 else model


def _record(stage: str, bench: Workbench, model: Fitted, estimated_scores: Floats) -> Record:
    """Fitness is the score for each unit of weight."""
    weight = float(bench.targets.weights.sum())
    mean = float(estimated_scores.mean()) if len(estimated_scores) else model.score
    return Record(stage, model.score / weight, mean / weight, len(estimated_scores))
