"""Names and phrases that every view of a model shares."""

from collections.abc import Sequence

from evofeat.escaping import printable
from evofeat.formula.printing import number_text, quote_level
from evofeat.learners.tree import Condition, Cut, Groups, Node, Rule
from evofeat.model.model import Model

_LONGEST_INLINE = 32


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
        if _tests_presence(node.test):
            return f"{names[node.test.conditions[0].test.feature]} is not missing"
        joiner = " and " if node.test.needs_all else " or "
        return joiner.join(_condition_text(model, names, c) for c in node.test.conditions)
    assert node.test is not None
    return _test_text(model, names, node.test, branch)


def _tests_presence(rule: Rule) -> bool:
    """Whether the rule takes both sides of one cut, and so everything but a gap."""
    test = rule.conditions[0].test
    both_sides = {Condition(test, branch, if_missing=False) for branch in (0, 1)}
    return isinstance(test, Cut) and not rule.needs_all and set(rule.conditions) == both_sides


def _condition_text(model: Model, names: dict[int, str], condition: Condition) -> str:
    text = _test_text(model, names, condition.test, condition.branch)
    can_have_gaps = model.features[condition.test.feature].is_column
    return f"{text} *" if condition.if_missing and can_have_gaps else text


def _test_text(model: Model, names: dict[int, str], test: Cut | Groups, branch: int) -> str:
    name = names[test.feature]
    if isinstance(test, Cut):
        return f"{name} {'>' if branch else '<='} {number_text(test.threshold)}"
    levels = model.levels(test.feature) or ()
    group = [quote_level(levels[level]) for level in test.groups[branch]]
    return f"{name} == {group[0]}" if len(group) == 1 else f"{name} in ({', '.join(group)})"


def weight_text(weight: float) -> str:
    return number_text(round(weight, 1 if weight >= 1 else 3))


def aligned(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Lines of a table; `alignments` holds `<` or `>` for each column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, alignments, widths, strict=True)).rstrip()
        for row in rows
    ]
