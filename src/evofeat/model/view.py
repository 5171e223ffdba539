"""A model as plain data in its reader's terms. Text, HTML, LaTeX and DOT only lay this out."""

from dataclasses import dataclass
from typing import NamedTuple

from evofeat.formula.formula import Formula
from evofeat.formula.printing import Vocabulary, number_text, quote_level, to_text
from evofeat.rounding import significant

_IN_WORDS = {"<=": "≤", "==": "is", "!=": "is not", "in": "is one of", "not in": "is none of"}


class Addend(NamedTuple):
    """A feature, held between `lower` and `upper` where given, and its weight in each sum."""

    feature: int
    weights: tuple[float, ...]
    lower: float | None
    upper: float | None


class Sums(NamedTuple):
    """A weighted sum for each class. If one alone counts, it is the log odds of `subject`.

    A class's probability is `floor` plus its share of `span`.
    """

    intercepts: tuple[float, ...]
    terms: list[Addend]
    subject: int | None
    floor: float
    span: float


class Clause(NamedTuple):
    """A feature in a `relation` to a `threshold`, to some `levels`, or to neither."""

    feature: int
    relation: str
    threshold: float | None = None
    levels: tuple[str, ...] = ()
    takes_missing: bool = False

    @property
    def star(self) -> str:
        return " *" * self.takes_missing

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


class Leaf(NamedTuple):
    """`support` says how many of the leaf's training rows have its class, `label`."""

    label: int
    support: str
    proba: tuple[float, ...]


class Branch(NamedTuple):
    """A node of a tree, and what is true of the rows that reach it from its parent.

    The root has no `parent`. Any other branch without `clauses` means "otherwise".
    """

    parent: int | None
    depth: int
    clauses: tuple[Clause, ...]
    joiner: str
    counts: tuple[float, ...]
    children: tuple[int, ...]
    leaf: Leaf | None


class Outline(NamedTuple):
    """A tree's branches by number, depth first. If `is_spread`, a row can reach several leaves."""

    branches: dict[int, Branch]
    is_spread: bool
    notes: list[str]

    def listed(self) -> list[Branch]:
        """Those that get a line of their own: all but a root that only leads to others."""
        return list(self.branches.values())[bool(self.branches[0].children) :]


class Bells(NamedTuple):
    """A normal distribution for each class, of a number rounded to a multiple of `step`."""

    step: float
    means: tuple[float, ...]
    deviations: tuple[float, ...]

    def text(self, label: int) -> str:
        return f"{significant(self.means[label], 4):g} ± {significant(self.deviations[label], 3):g}"


class Likelihoods(NamedTuple):
    """For each feature its `Bells`, or each level's probability in each class."""

    priors: tuple[float, ...]
    features: dict[int, Bells | dict[str, tuple[float, ...]]]
    least: float


class Neighbours(NamedTuple):
    """Stored rows, and each feature's range among them; None if it has levels."""

    n_rows: int
    ranges: tuple[tuple[float, float] | None, ...]


class Opaque(NamedTuple):
    """Of another library's classifier, only the name can be shown."""

    name: str


Body = Sums | Outline | Likelihoods | Neighbours | Opaque


@dataclass(frozen=True)
class View:
    """`body` is the scorer's part. It refers to the used `features` by their numbers.

    `short_names` stand for formulas that are too long to repeat. Without the `notes`, the model
    would be ambiguous.
    """

    body: Body
    classes: list[str]
    vocabulary: Vocabulary
    features: dict[int, Formula]
    short_names: dict[int, str]
    notes: list[str]

    def text(self, feature: int) -> str:
        return to_text(self.features[feature], self.vocabulary)

    def name(self, feature: int) -> str:
        """What plain text calls a feature."""
        return self.short_names.get(feature) or self.text(feature)

    def label(self, feature: int) -> str:
        """What a drawing calls it: a column goes without quotes."""
        formula = self.features[feature]
        return self.vocabulary.names[formula.index] if formula.is_column else self.name(feature)
