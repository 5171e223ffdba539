"""The nodes of a decision tree, and their tests."""

from collections.abc import Sequence

import msgspec
import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.model.scorers.base import Context, require
from evofeat.rounding import in_other_precision

MISSING = -1
"""The branch of a row whose value is missing."""


class Cut(msgspec.Struct, frozen=True, tag="cut", tag_field="kind"):
    """Branch 0 takes values up to and including the threshold, branch 1 the rest."""

    feature: int
    threshold: float

    @property
    def n_branches(self) -> int:
        return 2

    @property
    def also_equal(self) -> float | None:
        """The threshold in the other precision, if that is above it: branch 0 takes it too."""
        other = in_other_precision(self.threshold)
        return other if other > self.threshold else None

    def branches(self, values: Floats, rows: Ints) -> Ints:
        column = values[rows, self.feature]
        is_above = column > self.threshold
        if (equal := self.also_equal) is not None:
            is_above &= column != equal
        return np.where(np.isnan(column), MISSING, is_above)

    def check(self, n_levels: Sequence[int]) -> None:
        require(0 <= self.feature < len(n_levels), "a test names an unknown feature")
        require(n_levels[self.feature] == 0, "a threshold is set on a categorical feature")


class Groups(msgspec.Struct, frozen=True, tag="groups", tag_field="kind"):
    """One branch for each group of levels. A level in no group counts as missing."""

    feature: int
    groups: tuple[tuple[int, ...], ...]

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    def branches(self, values: Floats, rows: Ints) -> Ints:
        beyond = 1 + max(max(group) for group in self.groups)
        branch_of_level = np.full(beyond + 1, MISSING)
        for branch, group in enumerate(self.groups):
            branch_of_level[list(group)] = branch
        return branch_of_level[np.fmin(values[rows, self.feature], beyond).astype(np.int64)]

    def check(self, n_levels: Sequence[int]) -> None:
        require(0 <= self.feature < len(n_levels), "a test names an unknown feature")
        require(self.groups and all(self.groups), "a group of levels is empty")
        levels = [level for group in self.groups for level in group]
        require(len(set(levels)) == len(levels), "a level is in two groups")
        known = all(0 <= level < n_levels[self.feature] for level in levels)
        require(known, "a test names an unknown level")


class Condition(msgspec.Struct, frozen=True):
    """Holds where `test` chooses `branch`; on a missing value, it is `if_missing`."""

    test: Cut | Groups
    branch: int
    if_missing: bool

    def holds(self, values: Floats, rows: Ints) -> Bools:
        branches = self.test.branches(values, rows)
        return np.where(branches == MISSING, self.if_missing, branches == self.branch)


class Rule(msgspec.Struct, frozen=True, tag="rule", tag_field="kind"):
    """Branch 0 takes rows that meet all the conditions (or any of them), branch 1 the rest."""

    conditions: tuple[Condition, ...]
    needs_all: bool

    @property
    def n_branches(self) -> int:
        return 2

    def branches(self, values: Floats, rows: Ints) -> Ints:
        held = np.array([condition.holds(values, rows) for condition in self.conditions])
        return np.where(held.all(axis=0) if self.needs_all else held.any(axis=0), 0, 1)

    def check(self, n_levels: Sequence[int]) -> None:
        require(self.conditions, "a rule has no condition")
        for condition in self.conditions:
            condition.test.check(n_levels)
            require(0 <= condition.branch < condition.test.n_branches, "a branch is unknown")


class Node(msgspec.Struct, frozen=True, omit_defaults=True):
    """A leaf, which has `proba`, or a test with a child for each branch.

    `counts` is the training weight of each class at the node. `gap_shares` divides a row whose
    value is missing among the children: C4.5 spreads it, other trees send it one way.
    """

    counts: tuple[float, ...]
    proba: tuple[float, ...] = ()
    test: Cut | Groups | Rule | None = None
    children: tuple[int, ...] = ()
    gap_shares: tuple[float, ...] = ()

    def simple_tests(self) -> list[Cut | Groups]:
        if isinstance(self.test, Rule):
            return [condition.test for condition in self.test.conditions]
        return [] if self.test is None else [self.test]

    def presence_tested(self) -> int | None:
        """The feature, if the node's rule takes both sides of one cut, and so every known value."""
        if not isinstance(self.test, Rule) or self.test.needs_all:
            return None
        test = self.test.conditions[0].test
        both_sides = {Condition(test, branch, if_missing=False) for branch in (0, 1)}
        is_presence = isinstance(test, Cut) and set(self.test.conditions) == both_sides
        return test.feature if is_presence else None

    def stated_tests(self) -> list[Cut | Groups]:
        """Those that a reader is shown: "is not missing" names no threshold."""
        return self.simple_tests() if self.presence_tested() is None else []

    def meets_missing(self, model: Context) -> bool:
        """Whether `gap_shares` are ever used."""
        return isinstance(self.test, Cut | Groups) and model.can_be_missing(self.test.feature)

    def spreads_missing(self, model: Context) -> bool:
        """Whether a row can go down several branches."""
        return self.meets_missing(model) and [share for share in self.gap_shares if share] != [1]
