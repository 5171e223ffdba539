"""A tree's probabilities in SQL."""

from collections.abc import Sequence

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.scores import Scored, total
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case
from evofeat.formula.formula import Formula
from evofeat.model.model import Model
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree

# Older versions of SQLite cannot parse CASE nested much deeper.
_MOST_NESTED = 8
_LEAVES_AT_A_TIME = 300


def tree_probabilities(
    model: Model, tree: Tree, values: dict[Formula, Sql], dialect: Dialect, steps: QuerySteps
) -> Scored:
    by_feature = {feature: values[model.features[feature]] for feature in tree.used_features()}
    writer = _TreeWriter(model, tree, by_feature, dialect, steps)
    steps.begin("tree")
    is_spread = any(node.spreads_missing(model) for node in tree.nodes)
    shares = writer.by_shares() if is_spread else writer.by_leaf()
    return Scored(list(map(dialect.typed, shares)), are_probabilities=True)


class _TreeWriter:
    def __init__(
        self, model: Model, tree: Tree, values: dict[int, Sql], dialect: Dialect, steps: QuerySteps
    ) -> None:
        self._model, self._nodes, self._values = model, tree.nodes, values
        self._dialect, self._steps = dialect, steps

    def by_leaf(self) -> list[Sql]:
        """Where each row reaches one leaf: find its number, and look its probabilities up."""
        leaf, number = self._steps.define("leaf_number", self._leaf_number()), self._dialect.number
        leaves = [(index, node.proba) for index, node in enumerate(self._nodes) if node.proba]
        probabilities = []
        for label in range(len(self._model.classes)):
            found = [(index, number(proba[label])) for index, proba in leaves if proba[label]]
            probabilities.append(case(*found, on=leaf, otherwise=number(0)) if found else number(0))
        return probabilities

    def _leaf_number(self) -> Sql:
        built: dict[int, tuple[Sql, int]] = {}
        for index, node in reversed(list(enumerate(self._nodes))):
            if node.test is None:
                built[index] = sql.node(index), 0
                continue
            below, nestings = zip(*(built.pop(child) for child in node.children), strict=True)
            usual = node.gap_shares.index(1) if node.meets_missing(self._model) else len(below) - 1
            taken = [(self._takes(node, b), leaf) for b, leaf in enumerate(below) if b != usual]
            choice = case(*taken, otherwise=below[usual]) if taken else below[usual]
            built[index] = choice, max(nestings) + 1
            if index and built[index][1] == _MOST_NESTED:
                built[index] = self._steps.define(f"leaf_under_{index}", choice), 0
        return built[0][0]

    def by_shares(self) -> list[Sql]:
        """Where a row is spread: add up the leaves by the share of the row that each gets."""
        number = self._dialect.number
        parts: list[list[Sql]] = [[] for _ in self._model.classes]
        pending: list[tuple[int, Sql]] = [(0, None)]
        n_leaves = 0
        while pending:
            index, share = pending.pop()
            node = self._nodes[index]
            share = self._steps.define(f"share_{index}", share) if index else None
            for branch, child in reversed(list(enumerate(node.children))):
                part = self._part(node, branch)
                pending.append(
                    (child, sql.mul(share, part) if index else self._dialect.typed(part))
                )
            for label, probability in enumerate(node.proba):
                if probability:
                    weighted = share if probability == 1 else sql.mul(share, number(probability))
                    parts[label].append(weighted)
            n_leaves += node.test is None
            if node.test is None and n_leaves % _LEAVES_AT_A_TIME == 0:
                parts = [[self._steps.part("subtotal", self._sum(terms))] for terms in parts]
                self._steps.begin("tree")
        return [self._sum(terms) for terms in parts]

    def _sum(self, terms: list[Sql]) -> Sql:
        return total(self._steps, terms) if terms else self._dialect.number(0)

    def _part(self, node: Node, branch: int) -> Sql:
        """How much of a row that reaches the node goes down the branch."""
        number = self._dialect.number
        if isinstance(node.test, Rule):
            return case((self._takes(node, 0), number(1 - branch)), otherwise=number(branch))
        assert node.test is not None
        if not node.meets_missing(self._model):
            return case((self._takes(node, branch), number(1)), otherwise=number(0))
        return case(
            (self._takes(node, branch), number(1)),
            (self._is_missing(node.test), number(node.gap_shares[branch])),
            otherwise=number(0),
        )

    def _takes(self, node: Node, branch: int) -> Sql:
        """True where a known value takes the branch. Of a rule, ask only for branch 0."""
        if isinstance(node.test, Rule):
            joined = sql.all_of if node.test.needs_all else sql.any_of
            return joined(*map(self._holds, node.test.conditions))
        assert node.test is not None
        return self._holds(Condition(node.test, branch, if_missing=False))

    def _holds(self, condition: Condition) -> Sql:
        test, value = condition.test, self._values[condition.test.feature]
        if isinstance(test, Cut):
            holds = self._compared(value, test, condition.branch)
        else:
            holds = self._is_among(test.feature, test.groups[condition.branch])
        if condition.if_missing and self._model.can_be_missing(test.feature):
            return sql.any_of(holds, self._is_missing(test))
        return holds

    def _compared(self, value: Sql, cut: Cut, branch: int) -> Sql:
        number = self._dialect.number
        holds = (sql.gt if branch else sql.le)(value, number(cut.threshold))
        if cut.also_equal is None:
            return holds
        joined, compare = (sql.all_of, sql.ne) if branch else (sql.any_of, sql.eq)
        return joined(holds, compare(value, number(cut.also_equal)))

    def _is_missing(self, test: Cut | Groups) -> Sql:
        is_null = sql.is_null(self._values[test.feature])
        if isinstance(test, Cut):
            return is_null
        listed = {code for group in test.groups for code in group}
        unlisted = [
            c for c in range(len(self._model.levels(test.feature) or ())) if c not in listed
        ]
        return sql.any_of(is_null, self._is_among(test.feature, unlisted)) if unlisted else is_null

    def _is_among(self, feature: int, codes: Sequence[int]) -> Sql:
        levels = self._model.levels(feature) or ()
        return sql.among(self._values[feature], [levels[code] for code in codes])
