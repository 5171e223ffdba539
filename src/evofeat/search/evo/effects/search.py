"""The search for a short sum of effects.

It opens with straight lines on the strongest columns. Each cycle then reshapes the effects,
screens features against the residuals, fits the best, and drops what no longer earns its price:
first among the columns alone, then with formulas too.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.formula.formula import Formula, apply
from evofeat.outcomes.gamma import Gamma
from evofeat.outcomes.gaussian import Gaussian
from evofeat.search.evo.effects.centres import has_centres, recentred
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.drafts import Draft, carried, cycle_of, resumed
from evofeat.search.evo.effects.moves import (
    hidden_pairs,
    operands_of,
    proposals,
    ranked,
    try_distances,
    try_moves,
)
from evofeat.search.evo.effects.prices import Effect, is_base
from evofeat.search.evo.effects.proposals import Proposer
from evofeat.search.evo.effects.reshaping import reshape
from evofeat.search.evo.effects.task import Task, family_on
from evofeat.search.evo.first_version import FirstState
from evofeat.search.progress import Record
from evofeat.search.run import Run

Stage = Literal["opening", "columns", "formulas", "finished"]

_ROWS_AN_OPENING_COLUMN = 4
_HOPELESS = -6.0
_UPHEAVAL = 15.0
_CLEARLY_CLOSER = 0.97


class EffectsState(msgspec.Struct, frozen=True):
    """`plain` is the best model of columns alone. All pairs of the `explored` features have been
    screened; `near_misses` did best there, and `failures` were turned down by a fit. The `settled`
    features want no further knots.
    """

    stage: Stage
    family: str
    draft: Draft | None = None
    plain: Draft | None = None
    cycle: int = 0
    explored: tuple[Formula, ...] = ()
    settled: tuple[Formula, ...] = ()
    near_misses: tuple[Formula, ...] = ()
    failures: tuple[Formula, ...] = ()


class EffectSearch:
    """`family` names a family, or is "classes", or "auto" for squared error or gamma."""

    state_type = EffectsState
    first_state_type = FirstState

    def __init__(self, task: Task, family: str) -> None:
        self.task, self._family = task, family

    def start(self, rng: np.random.Generator) -> EffectsState:
        return EffectsState("opening", self._family)

    def migrated(self, state: FirstState) -> EffectsState:
        """The formulas of a version 1 checkpoint open the search."""
        seeds = tuple(_condition_last(f) for f in state.formulas() if len(f.columns()) > 1)
        return EffectsState("opening", self._family, near_misses=seeds)

    def is_finished(self, state: EffectsState) -> bool:
        return state.stage == "finished"

    def step(
        self, state: EffectsState, rng: np.random.Generator, run: Run
    ) -> tuple[EffectsState, Record]:
        if state.draft is None:
            cycle = self.opening(state.family, run, state.near_misses)
            draft = Draft.of(cycle.model)
            following = replace(state, stage="columns", family=cycle.family.name, draft=draft)
            return following, _record("columns", cycle, [0.0])
        cycle = self.cycle(state.draft, state.family, run)
        before, features = cycle.score, set(cycle.model.formulas)
        settled = self._polished(cycle, state)
        if state.stage == "formulas" and not state.explored and self.task.tuning.tunes_constants:
            try_distances(cycle, self._proposer)
        gains, explored = self._screened(state, cycle, rng)
        hopeful = [f for f in gains if gains[f] > _HOPELESS and f not in state.failures]
        failures = try_moves(cycle, hopeful[: self.task.tuning.shortlist])
        cycle.prune()
        misses = [f for f in gains if not is_base(f) and f not in cycle.model.formulas]
        following = replace(
            state,
            draft=Draft.of(cycle.model),
            cycle=state.cycle + 1,
            explored=explored,
            settled=settled if cycle.score < before + _UPHEAVAL * cycle.prices.matter else (),
            near_misses=tuple(misses[: self.task.tuning.near_misses]) or state.near_misses,
            failures=(*failures, *state.failures[:3]),
        )
        is_idle = cycle.score < before + self.task.tuning.least_progress + cycle.prices.matter / 2
        is_same = features == set(cycle.model.formulas)
        record = _record(state.stage, cycle, list(gains.values()))
        following = self._next_stage(following, is_idle, is_same)
        if self.is_finished(following) and self._family == "auto" and self._should_add(cycle):
            following = EffectsState("opening", Gaussian.name)
        return following, record

    def cycle(self, draft: Draft, family: str, run: Run) -> Cycle:
        task = self.task
        return resumed(draft, task.fitter, task.family(family), len(task.bases), run)

    def opening(self, family: str, run: Run, seeds: Sequence[Formula] = ()) -> Cycle:
        """Lines on the columns and `seeds` that earn them. "auto" takes the likelier family."""
        task = self.task
        count = min(task.tuning.opening_columns, task.problem.n_rows // _ROWS_AN_OPENING_COLUMN)
        names = [family]
        if family == "auto":
            assert task.whole.values is not None
            names = [Gaussian.name, Gamma.name] if task.whole.values.min() > 0 else [Gaussian.name]
        rivals = []
        for name in names:
            cycle = self.lines(name, max(count, 1), run, seeds)
            cycle.prune()
            for _ in range(2 if len(names) > 1 else 0):
                cycle = self.cycle(Draft.of(cycle.model), name, run)
                reshape(cycle)
            rivals.append(cycle)
        return max(rivals, key=_log_density) if len(rivals) > 1 else rivals[0]

    def lines(self, family: str, count: int, run: Run, seeds: Sequence[Formula] = ()) -> Cycle:
        """A line on each feature that is kept, each seed, and the `count` strongest columns."""
        task, fitter = self.task, self.task.fitter
        fitted_to = task.family(Gaussian.name if family == "auto" else family)

        def on(formulas: Sequence[Formula]) -> Cycle:
            scale = task.tuning.typical_scale
            effects = [Effect(formula, fitter.knots(formula), scale) for formula in formulas]
            return cycle_of(fitter.fit(effects, fitted_to), fitter, fitted_to, len(task.bases), run)

        first = list(dict.fromkeys([*task.constraints.kept, *filter(task.gate.admit, seeds)]))
        others = [formula for formula in task.bases if formula not in first]
        if len(others) > count:
            others = list(ranked(on(first), others))[:count]
        return on([*first, *others])

    def _should_add(self, cycle: Cycle) -> bool:
        """Whether a gamma model's noise turns out to be of one size, or its effects to add up."""
        if not isinstance(cycle.family, Gamma):
            return False
        task, gaussian = self.task, self.task.family(Gaussian.name)
        assert isinstance(gaussian, Gaussian)
        regression = cycle.model.regression
        means = np.exp(cycle.family.origin + regression.posterior.scores)
        multiplied = (means - gaussian.origin) / gaussian.unit
        even = gaussian.refitted(multiplied, regression.n_parameters)
        if even.weights @ even.log_density(multiplied) > _log_density(cycle):
            return True
        scale = task.tuning.typical_scale
        lines = [Effect(e.formula, e.knots, scale, e.bend) for e in cycle.model.effects]
        rival = self.cycle(Draft.of(task.fitter.fit(lines, gaussian)), Gaussian.name, cycle.run)
        reshape(rival, cycle.model.formulas)
        added = gaussian.refitted(rival.model.regression.posterior.scores, regression.n_parameters)
        return added.dispersion < _CLEARLY_CLOSER * even.dispersion

    def _polished(self, cycle: Cycle, state: EffectsState) -> tuple[Formula, ...]:
        """Moves the constants and reshapes the effects. Returns those that are now settled."""
        for position, formula in enumerate(cycle.model.formulas):
            if has_centres(cycle, formula) and self.task.tuning.tunes_constants:
                cycle.offer(recentred(cycle, cycle.model, position))
        knots = {effect.formula: effect.knots for effect in cycle.model.effects if state.cycle}
        reshape(cycle, knots.keys() - set(state.settled))
        return tuple(e.formula for e in cycle.model.effects if knots.get(e.formula) == e.knots)

    def _screened(
        self, state: EffectsState, cycle: Cycle, rng: np.random.Generator
    ) -> tuple[dict[Formula, float], tuple[Formula, ...]]:
        """Features with their estimated gains, the best first, and all that has been explored."""
        task = self.task
        if task.screened is not task.problem:
            family = family_on(task.screened, state.family)
            cycle = carried(cycle, task.screening_fitter, family, len(task.bases))
        gains = ranked(cycle, task.bases)
        if state.stage == "columns":
            return gains, ()
        operands = operands_of(cycle, gains) + list(state.near_misses[:2])
        operands = [formula for formula in dict.fromkeys(operands) if formula != task.strata]
        pairs = hidden_pairs(cycle, [*operands, *(f for f in gains if f not in operands)])
        pairs = [pair for pair in pairs if not set(pair) <= set(state.explored)]
        proposed = proposals(cycle, self._proposer, operands, state.explored, pairs, rng)
        gains |= ranked(cycle, list(dict.fromkeys([*state.near_misses, *proposed])))
        ordered = dict(sorted(gains.items(), key=lambda pair: -pair[1]))
        return ordered, tuple(dict.fromkeys([*state.explored, *operands]))

    def _next_stage(self, state: EffectsState, is_idle: bool, is_same: bool) -> EffectsState:
        is_late = state.cycle >= self.task.tuning.most_cycles
        if state.stage == "columns":
            if not (is_late or (state.cycle > 1 and (is_idle or is_same))):
                return state
            if self.task.constraints.operators and self.task.tuning.proposals:
                return replace(state, stage="formulas", plain=state.draft, cycle=1, failures=())
        return replace(state, stage="finished") if is_late or is_idle else state

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self.task.screening_fitter)


def _condition_last(formula: Formula) -> Formula:
    is_first = formula.op == "mul" and formula.args[0].op == "eq"
    return apply("mul", *formula.args[::-1]) if is_first else formula


def _log_density(cycle: Cycle) -> float:
    regression = cycle.model.regression
    family = cycle.family.refitted(regression.posterior.scores, regression.n_parameters)
    return float(family.weights @ family.log_density(regression.posterior.scores))  # type: ignore[attr-defined]


def _record(stage: str, cycle: Cycle, gains: list[float]) -> Record:
    """Fitness is the score for each unit of weight."""
    weight = float(cycle.family.weights.sum())
    finite = [gain for gain in gains if np.isfinite(gain)] or [0.0]
    mean = cycle.score + min(float(np.mean(finite)), 0.0)
    return Record(stage, cycle.score / weight, mean / weight, len(gains))
