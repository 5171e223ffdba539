"""The most readable test that divides a node's rows as its evolved conditions do."""

from collections.abc import Sequence

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.model.scorers.tree import Condition, Cut, Groups, Rule
from evofeat.rounding import short_between
from evofeat.search.problem import Problem


def binary_test(
    problem: Problem, rows: Ints, columns: Sequence[int], held: Bools
) -> tuple[Cut | Rule, bool]:
    """The test, and whether the rows that meet all the conditions take its second branch.

    `held`, of shape (conditions, rows), says where the condition on each of `columns` holds.
    """
    # A rule names the lighter part of the rows if it can, and leaves the rest to "otherwise".
    is_light = bool(problem.weights[rows] @ (held.all(axis=0) - 0.5) <= 0)
    rule = _rule(problem, rows, columns, held, needs_all=is_light)
    rule = rule or _rule(problem, rows, columns, held, needs_all=not is_light)
    assert rule is not None
    first, *others = rule.conditions
    if not others and isinstance(first.test, Cut):
        return first.test, (first.branch == 1) == rule.needs_all
    return rule, not rule.needs_all


def needed_conditions(held: Bools) -> list[int]:
    """Enough of the conditions for their AND to stay the same, none of them to spare."""
    meets, slots = held.all(axis=0), list(range(len(held)))
    for slot in reversed(range(len(held))):
        others = [other for other in slots if other != slot]
        if np.array_equal(held[others].all(axis=0), meets):
            slots = others
    return slots


def levels_in(values: Floats) -> tuple[int, ...]:
    return tuple(np.unique(values[~np.isnan(values)]).astype(int).tolist())


def _rule(
    problem: Problem, rows: Ints, columns: Sequence[int], held: Bools, needs_all: bool
) -> Rule | None:
    held, conditions = held.copy(), []
    for slot, column in enumerate(columns):
        decided = np.delete(held, slot, axis=0).all(axis=0)
        condition = _condition(problem, column, rows[decided], held[slot, decided] == needs_all)
        if condition is None:
            return None
        conditions.append(condition)
        # The next condition must suit this one as it is now phrased.
        held[slot] = condition.holds(problem.data, rows) == needs_all
    needed = [conditions[slot] for slot in needed_conditions(held)]
    return Rule(tuple(sorted(needed, key=lambda c: (c.test.feature, -c.branch))), needs_all)


def _condition(problem: Problem, column: int, rows: Ints, holds: Bools) -> Condition | None:
    """A condition on the column that is true of `rows` exactly where `holds` is.

    If no row is missing, missing values join the heavier side. No condition can part the missing
    values of a categorical column from all of its levels.
    """
    values = problem.data[:, column][rows]
    missing = np.isnan(values)
    if_missing = bool(
        holds[missing][0] if missing.any() else problem.weights[rows] @ (holds - 0.5) > 0
    )
    inside, outside = values[holds & ~missing], values[~holds & ~missing]
    if problem.n_levels[column]:
        failing = levels_in(outside)
        absent = np.setdiff1d(np.arange(problem.n_levels[column]), failing)
        passing = levels_in(inside) or tuple(absent.tolist())
        groups = (passing, failing) if failing else (passing,)
        return Condition(Groups(column, groups), 0, if_missing) if passing else None
    if len(inside) and len(outside):
        is_above = inside[0] > outside[0]
        low, high = (outside, inside) if is_above else (inside, outside)
        threshold = short_between(float(low.max()), float(high.min()))
    else:
        is_above, threshold = not len(inside), float(np.nanmax(problem.data[:, column]))
    return Condition(Cut(column, threshold), int(is_above), if_missing)
