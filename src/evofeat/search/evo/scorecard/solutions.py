"""What a scorecard's search hands to its estimator."""

from dataclasses import replace

from evofeat.model.model import Solution
from evofeat.search.evo.effects.finishing import final_member
from evofeat.search.evo.effects.gate import Constraints
from evofeat.search.evo.effects.search import EffectSearch, EffectsState
from evofeat.search.evo.effects.solutions import plain_member
from evofeat.search.evo.effects.task import family_on
from evofeat.search.evo.front import Point
from evofeat.search.evo.scorecard.finishing import Finishing
from evofeat.search.evo.scorecard.settings import CARD, Limits
from evofeat.search.run import Run


def unlimited(constraints: Constraints) -> Constraints:
    """For the search. The best few conditions are found by aiming at the best model of any size."""
    return replace(
        constraints, max_size=max(constraints.max_size, Constraints.max_size), max_effects=None
    )


def cards(search: EffectSearch, state: EffectsState, limits: Limits) -> list[Point]:
    """The smaller cards, and last the final one."""
    task, smooth = search.task, final_member(search, state)
    others = []
    # A column that the search left out may only tell which group a row is in.
    if task.strata is None:
        others = search.lines(smooth.family.name, CARD.other_columns, Run()).model.formulas
    finishing, family = Finishing(task, smooth, others, CARD), family_on(task.whole, "classes")
    best = finishing.best(limits)
    smaller = {frozenset(each.chosen): each for each in finishing.smaller(best, limits)}
    solutions = [finishing.solution(each, limits, is_final=False) for each in smaller.values()]
    solutions.append(finishing.solution(best, limits, is_final=True))
    logs = (family.at(solution.scores(task.whole.data).T).log for solution in solutions)
    return [
        Point(solution, log / family.weights.sum(), family.name)
        for solution, log in zip(solutions, logs, strict=True)
    ]


def plain_card(search: EffectSearch, limits: Limits) -> Solution:
    """From a model of the plain columns, which no search has chosen among."""
    finishing = Finishing(search.task, plain_member(search, "classes"), (), CARD)
    return finishing.solution(finishing.best(limits), limits, is_final=True)
