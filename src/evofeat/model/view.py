"""A model as plain data in its reader's terms. Text, HTML, LaTeX and DOT only lay this out."""

from dataclasses import dataclass
from typing import NamedTuple

from evofeat.formula.formula import Formula
from evofeat.formula.printing import Vocabulary, number_text, quote_level, quote_name, to_text
from evofeat.model.scale import Grid, Scale
from evofeat.rounding import significant

_IN_WORDS = {"<=": "≤", "==": "is", "!=": "is not", "in": "is one of", "not in": "is none of"}


class Addend(NamedTuple):
    """A feature, held between `lower` and `upper` where given, and its weight in each sum."""

    feature: int
    weights: tuple[float, ...]
    lower: float | None
    upper: float | None


class Sums(NamedTuple):
    """A weighted sum for each class. If one alone counts, as log odds do, it is `subject`.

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


class Case(NamedTuple):
    """A point, band, group of levels, code or the like, and what it adds to each score.

    `label` is brief, and `at` is the point's value or else the label in full. `adds` is centred,
    and `texts` is what a reader adds or multiplies by. `low` and `high` bound how much more it
    adds than its effect's reference, where that is known.
    """

    label: str
    at: float | str
    adds: tuple[float, ...]
    texts: tuple[str, ...]
    rows: float
    low: tuple[float, ...]
    high: tuple[float, ...]
    points: int | None


class Listing(NamedTuple):
    """An effect: the `cases` of its `shape`, and the `others`, which are codes and the like.

    It is a shape of `formula`, in the rows that `where` describes, and `name` says both. `shape`
    is "line", "curve", "steps" or "levels". If `is_continuous`, values between two cases lie on
    the line between them. A line's `slope` is in words, for each `unit` of the feature.
    """

    feature: int
    formula: Formula
    where: str
    name: str
    shape: str
    is_continuous: bool
    direction: str
    cases: list[Case]
    others: list[Case]
    reference: int
    unit: float | None = None
    slope: str = ""

    def places(self) -> list[float]:
        """Where each case lies along a drawing's axis, from 0 to 1."""
        if not self.is_continuous:
            return [(place + 0.5) / len(self.cases) for place in range(len(self.cases))]
        at = [float(case.at) for case in self.cases]
        return [(value - at[0]) / (at[-1] - at[0]) for value in at]


class Effects(NamedTuple):
    """A sum of effects. `rule` says what their total means, and `instruction` how to get it.

    `start` has a text by score. `groups` spells out the levels for which a label had no room. A
    scorecard has `per_point`, the log odds of a point, and `risks`, from totals to probabilities.
    """

    rule: str
    instruction: str
    start: tuple[str, ...]
    listings: list[Listing]
    notes: list[str]
    groups: list[str]
    per_point: float | None
    risks: Grid | None


class Law(NamedTuple):
    """The `target` equals the one feature. `units` go by name, and `constants` by value."""

    target: str
    units: tuple[tuple[str, str], ...]
    constants: tuple[tuple[float, str], ...]
    caution: str

    @property
    def notes(self) -> list[str]:
        measured = ", ".join(f"{quote_name(name)} in {unit}" for name, unit in self.units)
        constants = ", ".join(f"{number_text(value)} {unit}" for value, unit in self.constants)
        notes = [measured and f"Units: {measured}.", constants and f"Constants: {constants}."]
        return [note for note in (*notes, self.caution) if note]


Body = Effects | Law | Sums | Outline | Likelihoods | Neighbours | Opaque


@dataclass(frozen=True)
class View:
    """`body` is the scorer's part. It refers to the used `features` by their numbers.

    `short_names` stand for formulas that are too long to repeat. Without the `notes`, the model
    would be ambiguous.
    """

    body: Body
    scale: Scale
    classes: list[str]
    vocabulary: Vocabulary
    features: dict[int, Formula]
    short_names: dict[int, str]
    notes: list[str]

    @property
    def grid(self) -> Grid | None:
        """The table that ends the model: from a total to a risk."""
        if isinstance(self.body, Effects):
            return self.body.risks or self.scale.grid("total")
        return self.scale.grid("score")

    @property
    def title(self) -> str:
        """Of a weighted sum."""
        return "Logistic model" if self.classes else "Linear model"

    def text(self, feature: int) -> str:
        return to_text(self.features[feature], self.vocabulary)

    def name(self, feature: int) -> str:
        """What plain text calls a feature."""
        return self.short_names.get(feature) or self.text(feature)

    def label(self, feature: int) -> str:
        """What a drawing calls it: a column goes without quotes."""
        formula = self.features[feature]
        return self.vocabulary.names[formula.index] if formula.is_column else self.name(feature)
