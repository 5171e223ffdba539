"""Where a row's gaps can reach a scorer, and what a reader must know of them."""

from evofeat.model.model import Model
from evofeat.model.scorers.tree import Cut, Groups, Node, Rule, Tree

_ONE_WAY = "* also takes a row whose value is missing, or is a level that is not listed."
_SPREAD = (
    "A row whose value is missing, or is a level that is not listed, goes down every branch in "
    "proportion to the branch's training rows, and gets that mix of the leaves' probabilities."
)


def can_be_missing(model: Model, feature: int) -> bool:
    formula = model.features[feature]
    return formula.is_column and formula.index not in model.fills


def meets_gaps(model: Model, node: Node) -> bool:
    """Whether a node's `gap_shares` are ever used."""
    return isinstance(node.test, Cut | Groups) and can_be_missing(model, node.test.feature)


def spreads_gaps(model: Model, node: Node) -> bool:
    """Whether a row can go down several of a node's branches."""
    return meets_gaps(model, node) and [share for share in node.gap_shares if share] != [1]


def gap_notes(model: Model, tree: Tree) -> list[str]:
    is_starred = any(_sends_gaps_one_way(model, node) for node in tree.nodes)
    is_spread = any(spreads_gaps(model, node) for node in tree.nodes)
    return [_ONE_WAY] * is_starred + [_SPREAD] * is_spread


def _sends_gaps_one_way(model: Model, node: Node) -> bool:
    if not isinstance(node.test, Rule):
        return meets_gaps(model, node) and 1 in node.gap_shares
    return any(c.if_missing and can_be_missing(model, c.test.feature) for c in node.test.conditions)
