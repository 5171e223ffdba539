"""Names and phrases that every view of a model shares."""

import re
from collections.abc import Sequence

import numpy as np

from evofeat.escaping import printable
from evofeat.formula.printing import number_text, quote_level
from evofeat.learners.tree import Condition, Cut, Groups, Node, Rule
from evofeat.model.gaps import can_be_missing
from evofeat.model.model import Model

HOLDS_ROWS = "This nearest-neighbour model holds its training rows. Guard it like the data."

_LONGEST_INLINE = 32
_WIDTH = 80
_WORD = re.compile(r"(?:`[^`]*`|[^ ])+")


def feature_names(model: Model) -> dict[int, str]:
    """What to call each used feature: its own text if that is short, else f1, f2, ..."""
    prefix = "f"
    while any(n.startswith(prefix) and n[len(prefix) :].isdigit() for n in model.schema.names):
        prefix += "_"
    names, count = {}, 0
    for feature in model.learner.used_features():
        formula, text = model.features[feature], model.text(feature)
        is_comparison = any(sign in text for sign in "<>=")
        if formula.is_column or (len(text) <= _LONGEST_INLINE and not is_comparison):
            names[feature] = text
        else:
            count += 1
            names[feature] = f"{prefix}{count}"
    return names


def branch_text(model: Model, names: dict[int, str], node: Node, branch: int) -> str:
    """What is true of the rows that take a branch."""
    if isinstance(node.test, Rule):
        if branch == 1:
            return "otherwise"
        if (feature := node.presence_tested()) is not None:
            return f"{names[feature]} is not missing"
        joiner = " and " if node.test.needs_all else " or "
        return joiner.join(_condition_text(model, names, c) for c in node.test.conditions)
    assert node.test is not None
    return _test_text(model, names, node.test, branch)


def _condition_text(model: Model, names: dict[int, str], condition: Condition) -> str:
    text = _test_text(model, names, condition.test, condition.branch)
    can_have_gaps = can_be_missing(model, condition.test.feature)
    return f"{text} *" if condition.if_missing and can_have_gaps else text


def _test_text(model: Model, names: dict[int, str], test: Cut | Groups, branch: int) -> str:
    name = names[test.feature]
    if isinstance(test, Cut):
        return f"{name} {'>' if branch else '<='} {number_text(test.threshold)}"
    levels = model.levels(test.feature) or ()
    group = [quote_level(levels[level]) for level in test.groups[branch]]
    return f"{name} == {group[0]}" if len(group) == 1 else f"{name} in ({', '.join(group)})"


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
