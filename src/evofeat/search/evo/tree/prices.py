"""What the parts of a tree cost, in nats."""

from collections import Counter
from dataclasses import dataclass

from evofeat.formula.formula import Formula
from evofeat.search.evo.tree.nodes import NODES_A_SPLIT, Split, Subtree, added_size
from evofeat.search.evo.tree.space import Space


@dataclass(frozen=True)
class TreePrices:
    """A tree pays for each `node`, and the share `description` of its description length.

    A formula is paid for once, and the user's never.
    """

    space: Space
    node: float
    description: float = 1.0

    def of_formula(self, formula: Formula, n_uses: int = 1) -> float:
        """The share of each of its uses."""
        if formula in self.space.kept:
            return 0.0
        naming = self.description * self.space.length(formula)
        return naming if formula.is_column else (naming + self.node * added_size(formula)) / n_uses

    def of_split(self, split: Split, uses: Counter[Formula]) -> float:
        fixed = self.node * NODES_A_SPLIT + self.description * split.length
        return fixed + self.of_formula(split.formula, uses[split.formula])

    def of_tree(self, tree: Subtree, uses: Counter[Formula]) -> float:
        return sum(self.of_split(split, uses) for split in tree.splits())

    def cost(self, tree: Subtree) -> float:
        """Its loss and its price."""
        return tree.loss + self.of_tree(tree, tree.uses())
