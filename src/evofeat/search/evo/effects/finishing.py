"""The search's last model and its smaller forms, simplified and fitted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.outcomes.family import Family
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.drafts import Draft
from evofeat.search.evo.effects.fitter import Regression, regress
from evofeat.search.evo.effects.search import EffectSearch, EffectsState
from evofeat.search.evo.effects.shortening import Short, needed_scores, shortened
from evofeat.search.evo.effects.task import Task, family_on
from evofeat.search.run import Run

_TOLERANCE = 0.02
_ALL_SIZES_UP_TO = 12


class Member(NamedTuple):
    """A model of the front, whose regression has a basis for each of the `shorts`."""

    shorts: list[Short]
    regression: Regression
    family: Family


def members(search: EffectSearch, state: EffectsState) -> list[Member]:
    """The smaller models, and last the final one, which alone is fitted on all rows."""
    task, run = search.task, Run()
    final, name = final_member(search, state), state.family
    smaller = list(_smaller(final, task))
    if state.plain is not None and {e.formula for e in state.plain.effects} - _features(final):
        plain = finished(search.cycle(state.plain, name, run), task)
        seen = [_features(each) for each in smaller]
        smaller += [plain, *_smaller(plain, task, seen)]
    return [*smaller, _on_all_rows(final, task)]


def final_member(search: EffectSearch, state: EffectsState) -> Member:
    draft, name, run = state.draft, state.family, Run()
    if draft is None:
        opening = search.opening(name, run, state.near_misses)
        draft, name = Draft.of(opening.model), opening.family.name
    return finished(search.cycle(draft, name, run), search.task)


def finished(cycle: Cycle, task: Task) -> Member:
    shorts = [short for short in shortened(cycle) if short.formula != task.strata]
    start = [cycle.model.regression.coefficients[0], *(short.coefficients for short in shorts)]
    member = _fitted(shorts, cycle.family, start)
    free = needed_scores(member.regression, task.tuning.class_price)
    return member if free is None else _fitted(shorts, cycle.family, start, free)


def _smaller(member: Member, task: Task, seen: Sequence[set] = ()) -> Iterator[Member]:
    """Each lacks the weakest effect of the one before, unless the user keeps that."""
    shorts, regression, family = member
    kept = task.constraints.kept
    if len(shorts) > 1 and regression.prior.free is not None:
        # The worths need every coefficient.
        regression = regress(regression.bases, family, regression.coefficients, tolerance=1.0)
    while optional := [at for at, short in enumerate(shorts) if short.formula not in kept]:
        count = 1 + max(len(shorts) - _ALL_SIZES_UP_TO, 0) // 3
        worths = regression.worths if len(optional) > 1 else np.zeros(len(shorts))
        gone = sorted(optional, key=worths.__getitem__)[:count]
        left = [at for at in range(len(shorts)) if at not in gone]
        start = [regression.coefficients[0], *(regression.coefficients[1 + at] for at in left)]
        shorts = [shorts[at] for at in left]
        if {short.formula for short in shorts} in seen:
            return
        regression = regress([short.basis for short in shorts], family, start, tolerance=1.0)
        yield Member(shorts, regression, family)


def _on_all_rows(member: Member, task: Task) -> Member:
    shorts, regression, family = member
    if task.whole is not task.problem:
        sample, family = task.fitter_on(task.whole).sample, family_on(task.whole, family.name)
        shorts = [s._replace(basis=s.basis.on(sample.feature(s.formula))) for s in shorts]
        # The family may standardise these rows a little differently.
        ratio, shift = member.family.unit / family.unit, member.family.origin - family.origin
        start = [each * ratio for each in regression.coefficients]
        start[0] += shift / family.unit
    else:
        start = regression.coefficients
    scores = start[0] + np.zeros(len(family.weights))
    for short, coefficients in zip(shorts, start[1:], strict=True):
        scores += short.basis.cells.spread(short.basis.table @ coefficients.T)
    refitted = family.refitted(scores, regression.n_parameters)
    if refitted is member.family:
        return member
    return _fitted(shorts, refitted, start, regression.prior.free)


def _fitted(
    shorts: list[Short], family: Family, start: Sequence[Floats], free: Bools | None = None
) -> Member:
    bases = [short.basis for short in shorts]
    return Member(shorts, regress(bases, family, start, free, _TOLERANCE), family)


def _features(member: Member) -> set:
    return {short.formula for short in member.shorts}
