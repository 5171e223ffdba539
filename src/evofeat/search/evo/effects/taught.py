"""On a small table, searching once more: on rows that a teacher has labelled.

With few rows for each column, the labels alone cannot tell which of many weak columns matter.
"""

from dataclasses import replace

import msgspec
import numpy as np

from evofeat.outcomes.families import of_shares
from evofeat.search.evo.effects.finishing import Member, members
from evofeat.search.evo.effects.fitter import regress
from evofeat.search.evo.effects.prices import is_base
from evofeat.search.evo.effects.search import EffectSearch, EffectsState
from evofeat.search.evo.effects.task import Task, family_on
from evofeat.search.evo.first_version import FirstState
from evofeat.search.progress import Record
from evofeat.search.run import Run


class TaughtState(msgspec.Struct, frozen=True):
    """The search on the table's `own` labels, and then the one taught by the teacher of `seed`."""

    own: EffectsState
    seed: int | None = None
    taught: EffectsState | None = None


class TaughtSearch:
    state_type = TaughtState
    first_state_type = FirstState

    def __init__(self, search: EffectSearch) -> None:
        self._search, self.task = search, search.task
        self._students: dict[int, tuple[EffectSearch | None, float]] = {}

    def start(self, rng: np.random.Generator) -> TaughtState:
        return TaughtState(self._search.start(rng))

    def migrated(self, state: FirstState) -> TaughtState:
        return TaughtState(self._search.migrated(state))

    def is_finished(self, state: TaughtState) -> bool:
        if state.seed is None:
            return self._search.is_finished(state.own) and not self._wants_teacher(state.own)
        return state.taught is None or self._search.is_finished(state.taught)

    def step(
        self, state: TaughtState, rng: np.random.Generator, run: Run
    ) -> tuple[TaughtState, Record]:
        if not self._search.is_finished(state.own):
            own, record = self._search.step(state.own, rng, run)
            return TaughtState(own), record
        assert state.own.draft is not None
        seed = int(rng.integers(2**32)) if state.seed is None else state.seed
        student, fitness = self._student(seed, run)
        if student is None:
            return TaughtState(state.own, seed), Record("teacher", fitness, fitness, 1)
        formulas = tuple(e.formula for e in state.own.draft.effects if not is_base(e.formula))
        taught = state.taught or EffectsState("opening", state.own.family, near_misses=formulas)
        taught, record = student.step(taught, rng, run)
        return TaughtState(state.own, seed, taught), msgspec.structs.replace(record, stage="taught")

    def members(self, state: TaughtState) -> list[Member]:
        """The smaller models, and last the final one."""
        if state.seed is None or state.taught is None or state.taught.stage != "finished":
            return members(self._search, state.own)
        student = self._student(state.seed, Run())[0]
        assert student is not None
        return [_on_real_rows(member, self.task) for member in members(student, state.taught)]

    def _wants_teacher(self, own: EffectsState) -> bool:
        """Made-up rows would mix codes with quantities, and one group with another."""
        task, rows = self.task, self.task.whole
        if rows.values is not None or rows.groups is not None or task.constraints.codes:
            return False
        n_slopes = rows.n_columns * (rows.n_classes - 1)
        most = min(task.tuning.most_taught_rows, task.tuning.taught_rows_a_slope * n_slopes)
        return bool(own.draft and own.draft.effects) and max(rows.n_rows, rows.weights.sum()) < most

    def _student(self, seed: int, run: Run) -> tuple[EffectSearch | None, float]:
        if seed not in self._students:
            self._students[seed] = self._new_student(seed, run)
        return self._students[seed]

    def _new_student(self, seed: int, run: Run) -> tuple[EffectSearch | None, float]:
        """None if the teacher knows no more than logistic regression; and the teacher's fitness."""
        from evofeat.search.evo.teacher.teach import teach

        rows, tuning = self.task.whole, self.task.tuning
        taught = teach(rows, np.random.default_rng(seed), run)
        if taught is None:
            return None, 0.0
        fitness = taught.held_out_log_likelihood / float(rows.weights.sum())
        if taught.lead < tuning.least_lead:
            return None, fitness
        weights = taught.weights * tuning.taught_weight
        problem = replace(rows, data=taught.data, labels=taught.proba.argmax(0), weights=weights)
        task = self.task.relabelled(
            problem, of_shares(taught.proba, weights), replace(tuning, matter=tuning.taught_matter)
        )
        return EffectSearch(task, "classes"), fitness


def _on_real_rows(member: Member, task: Task) -> Member:
    """The same numbers, with the counts and the uncertainty of the real rows."""
    sample, family = task.fitter_on(task.whole).sample, family_on(task.whole, "classes")
    shorts = [s._replace(basis=s.basis.on(sample.feature(s.formula))) for s in member.shorts]
    intercepts, *slopes = member.regression.coefficients
    for old, new, each in zip(member.shorts, shorts, slopes, strict=True):
        # The effect is centred anew.
        intercepts = intercepts + each @ (old.basis.table - new.basis.table)[:1].T
    bases, free = [short.basis for short in shorts], member.regression.prior.free
    real = regress(bases, family, [intercepts, *slopes], free, tolerance=np.inf)
    coefficients = np.hstack([intercepts, *slopes])
    posterior = replace(
        real.posterior, coefficients=coefficients, scores=coefficients @ real.design
    )
    return Member(shorts, replace(real, posterior=posterior), family)
