"""The equations that a search hands back: the best of each size, fitted to all the rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evofeat.formula.formula import Formula
from evofeat.search.evo.equation.candidates import Candidate, Judge
from evofeat.search.evo.equation.snapping import rounded
from evofeat.search.evo.equation.task import Task
from evofeat.search.evo.equation.writing import written

_TRIED_PER_SIZE = 2
_NEAR = 15.0


class Member(NamedTuple):
    formula: Formula
    candidate: Candidate


def front_of(
    pool: list[Candidate], task: Task, max_size: int, n_rows: int | None
) -> tuple[list[Member], int]:
    """The members by size, and the position of the one with the shortest description.

    Up to that one, each is the choice under a limit of its own size. Past it, each fits more
    closely than the last, but by not quite enough to pay for its length. Their numbers are fitted
    to `n_rows` rows.
    """
    judge = Judge(task.rows.first(n_rows or len(task.rows)), task.prices, task.inputs, [])
    tried: Counter[int] = Counter()
    best: dict[int, Member] = {}
    with np.errstate(all="ignore"):
        for old in pool:
            tried[old.size] += 1
            if tried[old.size] <= _TRIED_PER_SIZE and (new := _member(old, judge, task)):
                held = best.setdefault(new.formula.size, new)
                best[new.formula.size] = min(held, new, key=_length)
    members = [best[size] for size in sorted(best) if size <= max_size]
    chosen, front = min(members, key=_length), members[:1]
    for member in members[1:]:
        if member.formula.size > chosen.formula.size:
            is_closer = member.candidate.misfit < front[-1].candidate.misfit
            front += [member] * (is_closer and _length(member) < _length(chosen) + _NEAR)
        elif _length(member) < _length(front[-1]):
            front = [m for m in front if m.candidate.misfit > member.candidate.misfit] + [member]
    return front, front.index(chosen)


def _length(member: Member) -> float:
    return member.candidate.length


def _member(old: Candidate, judge: Judge, task: Task) -> Member | None:
    rows = judge.rows
    new = judge.priced(rows.fit(rows.layout(old.terms, False), old.noise, 20))
    if new is None:
        return None
    for terms in written(new.terms), new.terms:
        fit = rounded(rows.fit(rows.layout(terms, False), new.noise, 0), rows)
        formula = task.formula(fit.layout.terms())
        if task.is_defined(formula):
            return Member(formula, replace(new, size=formula.size))
    return None
