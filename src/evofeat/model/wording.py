"""Names and phrases that every view of a model shares."""

import re
from collections.abc import Sequence

import numpy as np

from evofeat.escaping import printable
from evofeat.formula.formula import Formula
from evofeat.formula.operators import Binding
from evofeat.formula.printing import binding, number_text
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Normal
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Node
from evofeat.rounding import significant

HOLDS_ROWS = "This nearest-neighbour model holds its training rows. Guard it like the data."

_LONGEST_INLINE = 32
_WIDTH = 80
_WORD = re.compile(r"(?:`[^`]*`|[^ ])+")


def abbreviations(model: Model) -> dict[int, str]:
    """f1, f2, ... for the used formulas that are too long to repeat, or would confuse a test."""
    if isinstance(model.scorer, Linear):  # It names each term once.
        return {}
    prefix = "f"
    while any(n.startswith(prefix) and n[len(prefix) :].isdigit() for n in model.schema.names):
        prefix += "_"
    unwieldy = [feature for feature in model.scorer.used_features() if _is_unwieldy(model, feature)]
    return {feature: f"{prefix}{count}" for count, feature in enumerate(unwieldy, 1)}


def _is_unwieldy(model: Model, feature: int) -> bool:
    is_long = not model.features[feature].is_column and len(model.text(feature)) > _LONGEST_INLINE
    return is_long or compares(model.features[feature])


def compares(formula: Formula) -> bool:
    return any(binding(part) == Binding.COMPARISON for part in formula.walk())


def is_yes_or_no(formula: Formula) -> bool:
    return binding(formula) == Binding.COMPARISON or formula.op == "missing"


def feature_names(model: Model) -> dict[int, str]:
    """What plain text calls each used feature."""
    return {f: model.text(f) for f in model.scorer.used_features()} | abbreviations(model)


def feature_label(model: Model, feature: int) -> str:
    """The formula's text, but a column goes by its name without quotes."""
    formula = model.features[feature]
    return model.schema.names[formula.index] if formula.is_column else model.text(feature)


def feature_labels(model: Model) -> dict[int, str]:
    """What a drawing calls each used feature."""
    labels = {feature: feature_label(model, feature) for feature in model.scorer.used_features()}
    return labels | abbreviations(model)


def normal_text(normal: Normal, label: int) -> str:
    mean, deviation = significant(normal.means[label], 4), significant(normal.deviations[label], 3)
    return f"{mean:g} ± {deviation:g}"


def leaf_class(model: Model, leaf: Node) -> int:
    return int(model.decide(np.array([leaf.proba]))[0])


def leaf_support(model: Model, leaf: Node) -> str:
    """How many of a leaf's training rows have its class, and its probability if that differs."""
    label, total = leaf_class(model, leaf), sum(leaf.counts)
    text = f"{_weight_text(leaf.counts[label])} of {_weight_text(total)}" if total else "no rows"
    if total and abs(leaf.proba[label] - leaf.counts[label] / total) <= 1e-6:
        return text
    return f"{text}, probability {leaf.proba[label]:.3g}"


def _weight_text(weight: float) -> str:
    return number_text(round(weight, 1 if weight >= 1 else 3))


def aligned(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Lines of a table; `alignments` holds `<` or `>` for each column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, alignments, widths, strict=True)).rstrip()
        for row in rows
    ]


def wrapped(sentences: Sequence[str]) -> list[str]:
    """Lines that break between words, but never within a quoted name."""
    lines = []
    for sentence in sentences:
        first, *words = _WORD.findall(sentence)
        lines.append(first)
        for word in words:
            if len(lines[-1]) + len(word) < _WIDTH:
                lines[-1] += f" {word}"
            else:
                lines.append(f"  {word}")
    return lines
