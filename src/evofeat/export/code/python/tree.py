"""A tree as nested `if` statements."""

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.source import (
    INDENT,
    Group,
    Snippet,
    function,
    lines,
    listed,
    literal,
    one_line,
    prefixed,
)
from evofeat.export.names import plain_labels
from evofeat.model.model import Model
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree

_MOST_NESTED = 5


class TreeWriter:
    """A subtree gets a function of its own where it lies deep, or is reached in two ways."""

    def __init__(self, model: Model, tree: Tree, features: Features) -> None:
        self._model, self._nodes, self._features = model, tree.nodes, features
        self._labels = plain_labels(model)
        self._called: list[int] = []

    def functions(self) -> list[str]:
        summary = "The probabilities at the row's leaf, or at each leaf that a gap leads to."
        written = [function("tree(x)", summary, self._body(0, 1, 0))]
        for index in self._called:  # Writing a function may add to the list.
            written.append(function(f"node_{index}(x)", None, self._body(index, 1, 0)))
        return written

    def _body(self, index: int, depth: int, nesting: int) -> list[str]:
        node = self._nodes[index]
        if node.test is None or nesting >= _MOST_NESTED:
            return _returned(self._outcome(index), depth)
        if node.spreads_missing(self._model):
            return self._spreading_body(node, depth)
        usual = len(node.children) - 1
        if isinstance(node.test, Groups):
            usual = node.gap_shares.index(max(node.gap_shares))
        body = []
        for branch, child in enumerate(node.children):
            if branch != usual:
                body.append(f"{INDENT * depth}if {self._takes(node, branch)}:")
                body += self._body(child, depth + 1, nesting + 1)
        return body + self._body(node.children[usual], depth, nesting + 1)

    def _spreading_body(self, node: Node, depth: int) -> list[str]:
        assert isinstance(node.test, Cut | Groups)
        outcomes = [self._outcome(child) for child in node.children]
        shared = zip(node.gap_shares, outcomes, strict=True)
        spread = listed(Group("(", [literal(share), part], ")") for share, part in shared if share)
        if isinstance(node.test, Cut):
            value = self._features.value(node.test.feature)
            conditions = [f"{value} is None", _compared(value, node.test, 0)]
            outcomes.insert(0, spread)
        else:
            ways = range(len(outcomes))
            conditions = [self._holds(Condition(node.test, way, False)) for way in ways]
            outcomes.append(spread)
        body = []
        for condition, outcome in zip(conditions, outcomes[:-1], strict=True):
            body += [f"{INDENT * depth}if {condition}:", *_returned(outcome, depth + 1)]
        return body + _returned(outcomes[-1], depth)

    def _outcome(self, index: int) -> Snippet:
        node = self._nodes[index]
        if node.test is None:
            return literal({k: p for k, p in zip(self._labels, node.proba, strict=True) if p})
        self._called.append(index)
        return f"node_{index}(x)"

    def _takes(self, node: Node, branch: int) -> str:
        if not isinstance(node.test, Rule):
            assert node.test is not None
            return self._holds(Condition(node.test, branch, node.gap_shares[branch] == 1))
        parts = [self._holds(c, len(node.test.conditions) > 1) for c in node.test.conditions]
        return (" and " if node.test.needs_all else " or ").join(parts)

    def _holds(self, condition: Condition, bracketed: bool = False) -> str:
        test, value = condition.test, self._features.value(condition.test.feature)
        if isinstance(test, Groups):
            return self._is_among(test, condition)
        text = _compared(value, test, condition.branch)
        if not self._model.can_be_missing(test.feature):
            return text
        guard = "is None or" if condition.if_missing else "is not None and"
        return f"({value} {guard} {text})" if bracketed else f"{value} {guard} {text}"

    def _is_among(self, test: Groups, condition: Condition) -> str:
        codes = list(test.groups[condition.branch])
        if condition.if_missing:
            codes = [code for group in test.groups for code in group if code not in codes]
        levels = [(self._model.levels(test.feature) or ())[code] for code in codes]
        value = self._features.value(test.feature)
        if len(levels) == 1:
            return f"{value} {'!=' if condition.if_missing else '=='} {literal(levels[0])}"
        return f"{value} {'not in' if condition.if_missing else 'in'} {one_line(literal(levels))}"


def _compared(value: str, cut: Cut, branch: int) -> str:
    text = f"{value} {'>' if branch else '<='} {literal(cut.threshold)}"
    if cut.also_equal is None:
        return text
    equal = literal(cut.also_equal)
    return f"{text} and {value} != {equal}" if branch else f"({text} or {value} == {equal})"


def _returned(code: Snippet, depth: int) -> list[str]:
    return lines(prefixed("return ", code), depth)
