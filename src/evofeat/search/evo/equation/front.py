"""The equations that a search hands back: the best of each size, fitted to all the rows."""

from typing import NamedTuple

import numpy as np

from evofeat.formula.formula import Formula
from evofeat.search.evo.equation.candidates import Candidate, Judge
from evofeat.search.evo.equation.snapping import rounded
from evofeat.search.evo.equation.task import Task

_TRIED_PER_SIZE = 2
_NEAR = 15.0


class Member(NamedTuple):
    formula: Formula
    candidate: Candidate
    n_fitted: int


def front_of(
    pool: list[Candidate], task: Task, max_size: int, n_rows: int | None
) -> tuple[list[Member], int]:
    """The members by size, and the position of the one with the shortest description.

    Up to that one, each is the choice under a limit of its own size. Past it, each fits more
    closely than the last, but by not quite enough to pay for its length. Their numbers are fitted
    to `n_rows` rows.
    """
    judge = Judge(task.rows.first(n_rows or len(task.rows)), task.prices, task.inputs, [])
    best: dict[int, Candidate] = {}
    with np.errstate(all="ignore"):
        for size in sorted({candidate.size for candidate in pool if candidate.size <= max_size}):
            for old in [candidate for candidate in pool if candidate.size == size][
                :_TRIED_PER_SIZE
            ]:
                new = judge.priced(
                    judge.rows.fit(judge.rows.layout(old.terms, False), old.noise, 20)
                )
                if new and (size not in best or new.length < best[size].length):
                    best[size] = new
        members = [_member(candidate, judge, task) for candidate in best.values()]
    members = [member for member in members if task.is_defined(member.formula)]
    chosen = min(members, key=lambda member: member.candidate.length)
    front = members[:1]
    for member in members[1:]:
        new, last = member.candidate, front[-1].candidate
        if new.size <= chosen.candidate.size:
            front += [member] * (new.length < last.length)
        else:
            front += [member] * (
                new.misfit < last.misfit and new.length < chosen.candidate.length + _NEAR
            )
    return front, front.index(chosen)


def _member(candidate: Candidate, judge: Judge, task: Task) -> Member:
    fit = judge.rows.fit(judge.rows.layout(candidate.terms, False), candidate.noise, 0)
    formula = task.formula(rounded(fit, judge.rows).layout.terms())
    return Member(formula, candidate, int(fit.layout.free.sum()))
