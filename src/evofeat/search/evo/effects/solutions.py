"""What a search hands to its estimator."""

import numpy as np

from evofeat.model.model import Solution
from evofeat.search.evo.effects.drafts import Draft
from evofeat.search.evo.effects.finishing import Member, finished
from evofeat.search.evo.effects.reshaping import reshape
from evofeat.search.evo.effects.search import EffectSearch
from evofeat.search.evo.effects.task import Task
from evofeat.search.evo.effects.taught import TaughtSearch, TaughtState
from evofeat.search.evo.effects.to_additive import additive_solution
from evofeat.search.evo.effects.to_linear import linear_solution
from evofeat.search.evo.front import Point
from evofeat.search.run import Run

_MOST_PLAIN_COEFFICIENTS = 3000
_MOST_PLAIN_COLUMNS = 500


def points(search: TaughtSearch, state: TaughtState) -> list[Point]:
    """The smaller models that the search met, and last its final one."""
    found, task = search.members(state), search.task
    family = found[-1].family
    dispersion = family.dispersion * family.unit * family.unit

    def point(member: Member) -> Point:
        solution = _solution(member, task)
        scores = solution.scores(task.whole.data).T[-family.n_scores :]
        log = family.at((scores - family.origin) / family.unit).log
        return Point(solution, log * dispersion / family.weights.sum(), family.name, dispersion)

    return list(map(point, found))


def plain_solution(search: EffectSearch, family: str) -> Solution:
    """Every column, with no selection and no formula."""
    return _solution(plain_member(search, family), search.task, has_intervals=False)


def plain_member(search: EffectSearch, family: str) -> Member:
    task, run = search.task, Run()
    count = min(_MOST_PLAIN_COLUMNS, _MOST_PLAIN_COEFFICIENTS // max(task.problem.n_classes - 1, 1))
    cycle = search.lines(family, count, run)
    for _ in range(2):
        reshape(cycle)
        cycle = search.cycle(Draft.of(cycle.model), cycle.family.name, run)
    return finished(cycle, task)


def _solution(member: Member, task: Task, has_intervals: bool = True) -> Solution:
    with np.errstate(over="ignore", under="ignore"):
        if task.constraints.learner == "linear":
            return linear_solution(member, task)
        return additive_solution(member, task, has_intervals)
