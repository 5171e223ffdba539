"""The search for one equation: openings by linear algebra, then evolution of the best so far."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.search.evo.equation.candidates import SHORT, Candidate, Judge
from evofeat.search.evo.equation.curves import curves
from evofeat.search.evo.equation.library import Library
from evofeat.search.evo.equation.moves import Growth, shifts
from evofeat.search.evo.equation.openings import Logarithms, sums
from evofeat.search.evo.equation.patterns import by_relevance, has_pattern
from evofeat.search.evo.equation.shortening import removals, rewritings
from evofeat.search.evo.equation.task import Task
from evofeat.search.evo.equation.terms import (
    INPUT,
    ONE,
    Sum,
    Term,
    as_term,
    factors_in,
    inputs_in,
    places,
    skeleton,
)
from evofeat.search.evo.equation.tidy import tidy
from evofeat.search.progress import Record
from evofeat.search.run import Run

# The search explores on few rows, confirms on more, and then shortens its best equation.
EXPLORING, CONFIRMING, SHORTENING, FINISHED = range(4)
_STAGE_NAMES = ("explore", "confirm", "shorten")
_ROWS = (150, 1000)
_MOST_WORK = (400_000_000, 250_000_000)
_WORK_OF_SCREENING_A_ROW = 60_000
_PATIENCE_WITH_FEW_ROWS = 6
_OPENINGS = 4
_POOL = 120
_LARGEST = 40
# A close fit is often a pile of corrections, so parents are held to these lengths in turn.
_MOST_TERMS = (2, 3, 5, 4, 7, 3, np.inf)


class State(msgspec.Struct, frozen=True):
    """`pool` has the best equation first. `steps`, `idle` and `work` count within the stage."""

    pool: list[Candidate]
    stage: int = EXPLORING
    steps: int = 0
    idle: int = 0
    work: int = 0


class EquationSearch:
    state_type = State

    def __init__(self, task: Task) -> None:
        self._task = task
        self._ranked = by_relevance(task.rows.inputs[:, :5000], task.rows.target[:5000])
        self._judges = [self._judge(count) for count in _ROWS]
        self._largest = max([_LARGEST, *(task.formula(terms).size + 10 for terms in task.given)])

    def _judge(self, n_rows: int) -> Judge:
        rows = self._task.rows.first(n_rows)
        adjustable = [at for at in self._ranked if rows.positive[at]][: min(12, len(rows) // 4)]
        return Judge(rows, self._task.prices, self._task.inputs, adjustable)

    @cached_property
    def _libraries(self) -> list[Library]:
        return [Library(judge.rows, judge.prices, self._ranked) for judge in self._judges]

    def start(self, rng: np.random.Generator) -> State:
        judge = self._judges[0]
        with np.errstate(all="ignore"):
            level = (Term((), float(np.average(judge.rows.target, weights=judge.rows.weights))),)
            noises = range(len(judge.rows.noises))
            found = (judge.priced(judge.rows.fit(judge.rows.layout(level), n, 20)) for n in noises)
            return State(self._pooled([candidate for candidate in found if candidate]))

    def is_finished(self, state: State) -> bool:
        return state.stage == FINISHED or not self._ranked

    def step(self, state: State, rng: np.random.Generator, run: Run) -> tuple[State, Record]:
        with np.errstate(all="ignore"):
            if state.stage == SHORTENING:
                found = self._shortened(state.pool[0], run)
                after = State(self._pooled(state.pool + found), FINISHED)
            else:
                before = self._work()
                pool, found = self._evolved(state, rng, run)
                worked = replace(state, work=state.work + self._work() - before)
                after = self._advanced(worked, self._pooled(pool + found))
        lengths = [candidate.length for candidate in after.pool]
        stage = _STAGE_NAMES[state.stage]
        return after, Record(stage, -lengths[0], -float(np.mean(lengths)), len(found))

    def _work(self) -> int:
        return sum(judge.rows.work for judge in self._judges)

    def _evolved(
        self, state: State, rng: np.random.Generator, run: Run
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The pool, with its visit counted, and the new candidates."""
        stage = state.stage if len(self._task.rows) > _ROWS[0] else EXPLORING
        judge, library = self._judges[stage], self._libraries[stage]
        judge.rows.work += _WORK_OF_SCREENING_A_ROW * max(len(judge.rows), _ROWS[0])
        if self._is_time_for_curves(state):
            best, noises = state.pool[0], [state.pool[0].noise]
            source = _parent(state.pool, 4) if state.steps > _OPENINGS else best
            proposals = curves(source.terms, judge.rows, judge.prices, best.noise, self._ranked)
            return state.pool, judge.best_of(_checked(proposals, run), noises, 8, are_lean=True)
        if state.stage == EXPLORING and (state.steps < _OPENINGS - 1 or state.steps % 6 == 2):
            proposals = _checked(self._openings(state, rng), run)
            return state.pool, judge.best_of(proposals, range(len(judge.rows.noises)), 6)
        turn = state.steps - _OPENINGS
        most_terms = _MOST_TERMS[turn % len(_MOST_TERMS)] if turn else 1
        is_close = not self.leaves_pattern(state.pool[0])
        if state.pool[0].is_exact or state.stage == CONFIRMING or (is_close and turn % 2):
            parent = state.pool[0]
        else:
            parent = _parent(state.pool, most_terms)
        pool = [replace(c, visits=c.visits + 1) if c is parent else c for c in state.pool]
        grown = _checked(self._grown(parent, judge, library, rng), run)
        found = judge.best_of(grown, [parent.noise], 5, parent.misfit - 2)
        best = min([parent, *found], key=lambda candidate: candidate.length)
        terms = judge.freed(best.terms)
        shorter = [*removals(terms, judge.adjustable), *rewritings(terms)]
        return pool, found + judge.best_of(_checked(shorter, run), [best.noise], 2)

    def _is_time_for_curves(self, state: State) -> bool:
        """They are for laws with measured constants, which an equation without any has not."""
        best = state.pool[0]
        if state.stage == CONFIRMING:
            return state.steps == 0 and best.n_fitted > 2
        is_open = best.n_fitted > 1 or self.leaves_pattern(best)
        return state.steps % 8 == _OPENINGS - 1 and is_open

    def _openings(self, state: State, rng: np.random.Generator) -> Iterator[Sum]:
        judge, library, best = self._judges[0], self._libraries[0], state.pool[0]
        inputs = self._ranked[: min(14, max(1, len(judge.rows) // 3))]
        regressions = [Logarithms(judge.rows, inputs, is_absolute) for is_absolute in (False, True)]
        if state.steps == 0:
            yield from (regression.power_law() for regression in regressions)
            for terms in self._task.given:
                yield from (terms, (as_term(terms),), (ONE.scaled(0.0), as_term(terms)))
            if len(self._task.given) > 1:
                yield tuple(map(as_term, self._task.given))
        elif state.steps == 1:
            for regression in regressions:
                yield from regression.products(library, None)
        elif state.steps == 2:
            plain = Logarithms(self._judges[1].rows, inputs, True).plain_part()
            for outer in dict.fromkeys([ONE, plain]):
                yield from sums(judge.rows, library, outer, best.noise, None)
        else:
            # Part of a good equation stays, and the rest is found anew.
            source = state.pool[rng.integers(min(len(state.pool), 20))]
            factors = source.terms[rng.integers(len(source.terms))].factors
            kept = [
                f
                for f in factors
                if not f.free and rng.random() < (0.85 if f.kind == INPUT else 0.4)
            ]
            yield from sums(judge.rows, library, Term(tuple(kept)), best.noise, rng)
            yield from regressions[rng.integers(2)].products(library, rng)

    def _grown(
        self, parent: Candidate, judge: Judge, library: Library, rng: np.random.Generator
    ) -> Iterator[Sum]:
        terms, shapes = judge.freed(parent.terms), self._task.shapes
        if parent.visits and (cores := _cores(terms, parent.noise, judge)):
            # On later visits each part in turn is replaced, the least useful first.
            terms = [terms, *cores][parent.visits % (len(cores) + 1)]
        yield from shifts(terms, judge.rows)
        sites = list(places((as_term(terms),)))
        evidence = len(judge.rows) / (
            4 if rng.random() < 0.3 and self.leaves_pattern(parent) else 1
        )
        for turn, at in enumerate([0, *(1 + rng.permutation(len(sites) - 1)[:2])]):
            growth = Growth(sites[at], parent.noise, judge, library, evidence)
            yield from growth.additions()
            if turn < 2:
                yield from growth.multiples(shapes)
                yield from growth.wrappings(shapes)

    def _advanced(self, state: State, pool: list[Candidate]) -> State:
        idle = 0 if pool[0].length < state.pool[0].length - 2 else state.idle + 1
        state = State(pool, state.stage, state.steps + 1, idle, state.work)
        if not self._is_stage_over(state):
            return state
        if state.stage == CONFIRMING:
            return State(pool, SHORTENING)
        if len(self._task.rows) > _ROWS[0]:
            judge, chosen = self._judges[1], pool[: 1 if pool[0].is_exact else 10] + _front(pool)
            found = [judge.finish(judge.freed(c.terms), c.noise) for c in dict.fromkeys(chosen)]
            pool = self._pooled([candidate for candidate in found if candidate]) or pool
        return State(pool, SHORTENING if pool[0].is_exact else CONFIRMING)

    def _is_stage_over(self, state: State) -> bool:
        best = state.pool[0]
        if state.work >= _MOST_WORK[state.stage]:
            return True
        if best.is_exact:
            # A long exact equation may be a short one in disguise.
            return (best.size < SHORT and best.n_fitted < 4) or state.idle > 0
        # The more involved an equation is, the likelier that a simpler one fits as well.
        doubts = len(list(places(best.terms))) + sum(f.free for f in factors_in(best.terms))
        if state.stage == CONFIRMING:
            patience = min(doubts, best.n_fitted + 1, 5)
        elif len(self._task.rows) < _ROWS[0]:
            patience = _PATIENCE_WITH_FEW_ROWS
        else:
            patience = min(doubts, best.n_fitted + 3, 6) if doubts > 1 or best.error > 0.5 else 0
            if patience and state.steps < _OPENINGS:
                return False
        return state.idle >= patience and not self.leaves_pattern(best)

    def leaves_pattern(self, candidate: Candidate) -> bool:
        rows = self._judges[1].rows
        noise, used = rows.noises[candidate.noise], inputs_in(candidate.terms)
        residuals = noise.target - noise.scale(rows.values(candidate.terms))
        inputs = rows.inputs[sorted({*used, *self._ranked[:2]})]
        return not candidate.is_exact and has_pattern(inputs, np.nan_to_num(residuals))

    def _shortened(self, best: Candidate, run: Run) -> list[Candidate]:
        """Its other forms, then ever smaller ones: each the best that loses a part of the last."""
        judge = self._judges[1]
        found = judge.best_of(_checked(rewritings(judge.freed(best.terms)), run), [best.noise], 3)
        while True:
            options = judge.best_of(
                _checked(removals(judge.freed(best.terms), []), run), [best.noise], 1
            )
            smaller = [candidate for candidate in options if candidate.size < best.size]
            found += options
            if not smaller:
                return found
            best = smaller[0]

    def _pooled(self, candidates: list[Candidate]) -> list[Candidate]:
        """One of each form: the best of each size, and the best of the others."""
        forms: dict[tuple, Candidate] = {}
        for candidate in sorted(candidates, key=lambda candidate: candidate.length):
            form = skeleton(candidate.terms)
            if held := forms.get(form):
                if candidate.visits > held.visits and candidate.length < held.length + 5:
                    forms[form] = replace(held, visits=candidate.visits)
            elif candidate.size <= self._largest and self._task.allows(candidate.terms):
                forms[form] = candidate
        ranked = list(forms.values())
        rivals: dict[int, int] = {}
        places_in_size = []
        for candidate in ranked:
            rivals[candidate.size] = rivals.get(candidate.size, 0) + 1
            places_in_size.append(rivals[candidate.size])
        return [ranked[at] for at in sorted(np.argsort(places_in_size, kind="stable")[:_POOL])]


def _cores(terms: Sum, noise: int, judge: Judge) -> list[Sum]:
    """The equation less one term or function, the closest fit first."""
    count = len(list(places(terms)))
    smaller = dict.fromkeys(map(tidy, removals(terms, [])))
    layouts = [judge.rows.layout(t) for t in smaller if t and len(list(places(t))) < count]
    fits = sorted((judge.rows.fit(layout, noise, 8) for layout in layouts), key=lambda f: f.error)
    return [fit.layout.terms() for fit in fits if np.isfinite(fit.error)]


def _front(pool: Sequence[Candidate]) -> list[Candidate]:
    """Those that are better than all smaller ones."""
    front: list[Candidate] = []
    for candidate in pool:
        if not front or candidate.size < front[-1].size:
            front.append(candidate)
    return front


def _parent(pool: Sequence[Candidate], most_terms: float) -> Candidate:
    """The best of those with few enough terms, but for ones that have had their turns."""
    short = [c for c in pool if len(list(places(c.terms))) <= most_terms] or pool
    return min(enumerate(short), key=lambda each: each[0] + 2.5 * each[1].visits)[1]


def _checked(proposals: Iterable[Sum], run: Run) -> Iterator[Sum]:
    for terms in proposals:
        run.check()
        yield terms
