"""A tree as the branches that a reader follows. Every view of a tree is written from these."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from evofeat.formula.printing import number_text, quote_level
from evofeat.model.gaps import can_be_missing
from evofeat.model.model import Model
from evofeat.model.scorers.tree import Condition, Cut, Node, Rule, Tree

_KNOWN = "is not missing"
_IN_WORDS = {"<=": "≤", "==": "is", "!=": "is not", "in": "is one of", "not in": "is none of"}


@dataclass(frozen=True)
class Clause:
    """A feature in a `relation` to a `threshold`, to some `levels`, or to neither."""

    feature: int
    relation: str
    threshold: float | None = None
    levels: tuple[str, ...] = ()
    takes_gaps: bool = False

    @property
    def star(self) -> str:
        return " *" * self.takes_gaps

    @property
    def code(self) -> str:
        """What follows the feature's name in plain text, without the star."""
        listed = ", ".join(map(quote_level, self.levels))
        return self._phrase(self.relation, f"({listed})" if len(self.levels) > 1 else listed)

    @property
    def text(self) -> str:
        """What follows the feature's name where the tree is typeset or drawn."""
        listed = ", ".join(f"“{level}”" for level in self.levels)
        return self._phrase(_IN_WORDS.get(self.relation, self.relation), listed) + self.star

    def _phrase(self, relation: str, levels: str) -> str:
        other = levels if self.threshold is None else number_text(self.threshold)
        return f"{relation} {other}" if other else relation


@dataclass(frozen=True)
class Branch:
    """A node, and what is true of the rows that reach it from its parent.

    The root has no `parent`. Any other branch without `clauses` means "otherwise".
    """

    index: int
    node: Node
    parent: int | None = None
    depth: int = 0
    clauses: tuple[Clause, ...] = ()
    joiner: str = "and"


def branches(model: Model, tree: Tree, opened: Collection[int] | None = None) -> Iterator[Branch]:
    """Depth first. Given `opened`, only those nodes' children are included."""
    pending = [Branch(0, tree.nodes[0])]
    while pending:
        branch = pending.pop()
        yield branch
        if opened is not None and branch.index not in opened:
            continue
        node, joiner = branch.node, joiner_of(branch.node)
        for way, child in reversed(list(enumerate(node.children))):
            clauses = clauses_of(model, node, way)
            pending.append(
                Branch(child, tree.nodes[child], branch.index, branch.depth + 1, clauses, joiner)
            )


def joiner_of(node: Node) -> str:
    return "or" if isinstance(node.test, Rule) and not node.test.needs_all else "and"


def clauses_of(model: Model, node: Node, way: int) -> tuple[Clause, ...]:
    assert node.test is not None
    if not isinstance(node.test, Rule):
        return (_clause(model, Condition(node.test, way, node.gap_shares[way] == 1)),)
    if way:
        return ()
    if (feature := node.presence_tested()) is not None:
        return (Clause(feature, _KNOWN),)
    return tuple(_clause(model, condition, is_in_rule=True) for condition in node.test.conditions)


def _clause(model: Model, condition: Condition, is_in_rule: bool = False) -> Clause:
    test = condition.test
    takes_gaps = condition.if_missing and can_be_missing(model, test.feature)
    if isinstance(test, Cut):
        relation = ">" if condition.branch else "<="
        return Clause(test.feature, relation, test.threshold, takes_gaps=takes_gaps)
    codes, (for_one, for_more) = test.groups[condition.branch], ("==", "in")
    if is_in_rule and takes_gaps and test.n_branches > 1:
        # A star takes the levels that are not listed, and a rule has no other branch to list them.
        codes = tuple(code for group in test.groups for code in group if code not in codes)
        for_one, for_more = "!=", "not in"
    levels = tuple((model.levels(test.feature) or ())[code] for code in codes)
    return Clause(test.feature, for_one if len(levels) == 1 else for_more, None, levels, takes_gaps)
