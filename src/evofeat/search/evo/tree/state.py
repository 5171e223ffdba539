"""The state of the tree's search, and how a checkpoint of version 1 becomes one."""

from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from evofeat.formula.formula import Formula
from evofeat.search.evo.first_version import FirstState
from evofeat.search.evo.tree.nodes import Subtree
from evofeat.search.evo.tree.space import renumbered

Stage = Literal["columns", "labels", "teacher"]


class TreeState(msgspec.Struct, frozen=True):
    """`tree` is growing, `grown` is the best tree of the earlier stages, and `plain` that of the
    first. `terms` are a version 1 checkpoint's formulas, to try at every node. `seed` is the
    teacher's, and `node_price` is what `max_size` has driven the price of a node up to.
    """

    stage: Stage
    seed: int
    terms: tuple[Formula, ...] = ()
    plain: Subtree | None = None
    grown: Subtree | None = None
    tree: Subtree | None = None
    cycle: int = 0
    node_price: float = 0.0
    is_finished: bool = False


class FirstTreeState(msgspec.Struct):
    """Its formulas number the columns as the user does."""

    stage: Literal["columns", "terms", "labels", "guide"]
    linear: FirstState
    tree: Subtree | None = None
    grown: Subtree | None = None
    cycle: int = 0
    node_price: float = 0.0
    is_finished: bool = False

    def migrated(self, positions: Mapping[int, int]) -> TreeState:
        def moved(tree: Subtree) -> Subtree:
            if tree.split is None:
                return tree
            split = replace(tree.split, formula=renumbered(tree.split.formula, positions))
            return tree.branched(split, *map(moved, tree.children))

        stages: dict[str, Stage] = {"columns": "columns", "guide": "teacher"}
        return TreeState(
            stages.get(self.stage, "labels"),
            self.linear.seed,
            tuple(renumbered(term, positions) for term in self.linear.formulas()),
            grown=self.grown and moved(self.grown),
            tree=self.tree and moved(self.tree),
            cycle=self.cycle,
            node_price=self.node_price,
            is_finished=self.is_finished,
        )
