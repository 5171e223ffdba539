"""Where a row's gaps can reach a learner."""

from evofeat.learners.tree import Cut, Groups, Node
from evofeat.model.model import Model


def can_be_missing(model: Model, feature: int) -> bool:
    formula = model.features[feature]
    return formula.is_column and formula.index not in model.fills


def meets_gaps(model: Model, node: Node) -> bool:
    """Whether a node's `gap_shares` are ever used."""
    return isinstance(node.test, Cut | Groups) and can_be_missing(model, node.test.feature)


def spreads_gaps(model: Model, node: Node) -> bool:
    """Whether a row can go down several of a node's branches."""
    return meets_gaps(model, node) and [share for share in node.gap_shares if share] != [1]
