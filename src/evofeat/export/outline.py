"""What the views of a model share: the features' labels, and a tree as a list of branches."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from evofeat.escaping import printable
from evofeat.formula.printing import number_text
from evofeat.learners.bayes import Normal
from evofeat.learners.tree import Condition, Cut, Node, Rule, Tree
from evofeat.model.gaps import can_be_missing
from evofeat.model.model import Model
from evofeat.model.wording import feature_names
from evofeat.rounding import significant


def feature_labels(model: Model) -> dict[int, str]:
    """As `describe` calls the used features, but a column goes by its name without quotes."""
    labels = feature_names(model)
    for feature in labels:
        if model.features[feature].is_column:
            labels[feature] = model.schema.names[model.features[feature].index]
    return {feature: printable(label) for feature, label in labels.items()}


def abbreviations(model: Model) -> dict[int, str]:
    """The features whose text is too long to repeat, with the short names that stand for them."""
    return {f: name for f, name in feature_names(model).items() if name != model.text(f)}


@dataclass(frozen=True)
class Clause:
    """A feature against a `threshold`, or among `levels`, or with neither: that it has a value."""

    feature: int
    takes_gaps: bool
    is_above: bool = False
    threshold: float | None = None
    levels: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """What follows the feature's label."""
        if self.levels:
            listed = ", ".join(map(printable, self.levels))
            text = f"is {listed}" if len(self.levels) == 1 else f"is one of {listed}"
        elif self.threshold is None:
            text = "is not missing"
        else:
            text = f"{'>' if self.is_above else '≤'} {number_text(self.threshold)}"
        return f"{text} *" if self.takes_gaps else text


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
        node = branch.node
        joiner = "or" if isinstance(node.test, Rule) and not node.test.needs_all else "and"
        for way, child in reversed(list(enumerate(node.children))):
            clauses = _clauses(model, node, way)
            pending.append(
                Branch(child, tree.nodes[child], branch.index, branch.depth + 1, clauses, joiner)
            )


def _clauses(model: Model, node: Node, way: int) -> tuple[Clause, ...]:
    assert node.test is not None
    if not isinstance(node.test, Rule):
        return (_clause(model, Condition(node.test, way, node.gap_shares[way] == 1)),)
    if way:
        return ()
    if (feature := node.presence_tested()) is not None:
        return (Clause(feature, takes_gaps=False),)
    return tuple(_clause(model, condition) for condition in node.test.conditions)


def _clause(model: Model, condition: Condition) -> Clause:
    test = condition.test
    takes_gaps = condition.if_missing and can_be_missing(model, test.feature)
    if isinstance(test, Cut):
        return Clause(test.feature, takes_gaps, bool(condition.branch), test.threshold)
    names = model.levels(test.feature) or ()
    levels = tuple(names[code] for code in test.groups[condition.branch])
    return Clause(test.feature, takes_gaps, levels=levels)


def normal_text(normal: Normal, label: int) -> str:
    mean, deviation = significant(normal.means[label], 4), significant(normal.deviations[label], 3)
    return f"{mean:g} ± {deviation:g}"
