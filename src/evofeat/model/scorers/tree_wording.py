"""A tree in its reader's terms: the outline of all its branches, and each row's path."""

from collections.abc import Iterable, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.printing import compares, number_text
from evofeat.model.scorers.base import Context
from evofeat.model.scorers.tree_nodes import Condition, Cut, Node, Rule
from evofeat.model.view import Branch, Clause, Leaf, Outline

_ONE_WAY = "* also takes a row whose value is missing, or is a level that is not listed."
_SPREAD = (
    "A row whose value is missing, or is a level that is not listed, goes down every branch in "
    "proportion to the branch's training rows, and gets that mix of the leaves' probabilities."
)


def outline(model: Context, nodes: Sequence[Node]) -> Outline:
    branches = {}
    pending: list[tuple] = [(0, None, 0, (), "and")]
    while pending:
        index, parent, depth, clauses, joiner = pending.pop()
        node = nodes[index]
        leaf = None if node.children else _leaf(model, node)
        branches[index] = Branch(parent, depth, clauses, joiner, node.counts, node.children, leaf)
        for way, child in reversed(list(enumerate(node.children))):
            pending.append((child, index, depth + 1, _clauses(model, node, way), _joiner(node)))
    is_starred = any(c.takes_missing for branch in branches.values() for c in branch.clauses)
    is_spread = any(node.spreads_missing(model) for node in nodes)
    return Outline(branches, is_spread, [_ONE_WAY] * is_starred + [_SPREAD] * is_spread)


def _leaf(model: Context, node: Node) -> Leaf:
    """Its support gives the probability too, where that is not the plain share."""
    label, total = int(model.decide(np.array([node.proba]))[0]), sum(node.counts)
    text = f"{_weight_text(node.counts[label])} of {_weight_text(total)}" if total else "no rows"
    if not total or abs(node.proba[label] - node.counts[label] / total) > 1e-6:
        text += f", probability {node.proba[label]:.3g}"
    return Leaf(label, text, node.proba)


def _weight_text(weight: float) -> str:
    return number_text(round(weight, 1 if weight >= 1 else 3))


def paths(
    model: Context, nodes: Sequence[Node], route: Iterable[tuple[int, Ints, Floats]], n_rows: int
) -> np.ndarray:
    """A row that is spread over several leaves has each path, with its share."""
    steps: dict[int, list[str]] = {0: []}
    texts = np.full(n_rows, "", dtype=object)
    for index, rows, shares in route:
        for way, child in enumerate(nodes[index].children):
            steps[child] = [*steps[index], _step_text(model, nodes[index], way)]
        if nodes[index].children:
            continue
        path = " and ".join(steps[index]) or "always"
        texts[rows[shares == 1]] = path
        for row, share in zip(rows[shares != 1], shares[shares != 1], strict=True):
            texts[row] += f"{'; ' if texts[row] else ''}{100 * share:.3g}%: {path}"
    return texts


def _step_text(model: Context, node: Node, way: int) -> str:
    def name(feature: int) -> str:
        text = model.text(feature)
        return f"({text})" if compares(model.features[feature]) else text

    if (feature := node.presence_tested()) is not None:
        return f"{name(feature)} is {'missing' if way else 'not missing'}"
    is_rule = isinstance(node.test, Rule)
    clauses = _clauses(model, node, 0 if is_rule else way)
    text = f" {_joiner(node)} ".join(f"{name(c.feature)} {c.code}" for c in clauses)
    return f"{'not ' * way}({text})" if is_rule else text


def _joiner(node: Node) -> str:
    return "or" if isinstance(node.test, Rule) and not node.test.needs_all else "and"


def _clauses(model: Context, node: Node, way: int) -> tuple[Clause, ...]:
    assert node.test is not None
    if not isinstance(node.test, Rule):
        return (_clause(model, Condition(node.test, way, node.gap_shares[way] == 1)),)
    if way:
        return ()
    if (feature := node.presence_tested()) is not None:
        return (Clause(feature, "is not missing"),)
    return tuple(_clause(model, condition, is_in_rule=True) for condition in node.test.conditions)


def _clause(model: Context, condition: Condition, is_in_rule: bool = False) -> Clause:
    test = condition.test
    takes_missing = condition.if_missing and model.can_be_missing(test.feature)
    if isinstance(test, Cut):
        relation = ">" if condition.branch else "<="
        return Clause(test.feature, relation, test.threshold, takes_missing=takes_missing)
    codes, (for_one, for_more) = test.groups[condition.branch], ("==", "in")
    if is_in_rule and takes_missing and test.n_branches > 1:
        # A star takes the levels that are not listed, and a rule has no other branch to list them.
        codes = tuple(code for group in test.groups for code in group if code not in codes)
        for_one, for_more = "!=", "not in"
    levels = tuple((model.levels(test.feature) or ())[code] for code in codes)
    relation = for_one if len(levels) == 1 else for_more
    return Clause(test.feature, relation, None, levels, takes_missing)
