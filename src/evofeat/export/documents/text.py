"""A model as text that a person can apply by hand."""

from collections.abc import Callable, Iterable

from evofeat.escaping import printable
from evofeat.export.documents.lines import aligned, wrapped
from evofeat.export.documents.text_effects import WIDTH, effects_sections, grid_lines
from evofeat.formula.operators import Binding
from evofeat.formula.printing import binding, number_text, quote_level, quote_name
from evofeat.model.model import Model
from evofeat.model.view import (
    Addend,
    Bells,
    Branch,
    Effects,
    Law,
    Leaf,
    Likelihoods,
    Neighbours,
    Opaque,
    Outline,
    Sums,
    View,
)
from evofeat.model.wording import view_of
from evofeat.rounding import significant

_DIGITS = 6
_LEAST_SHARE_SHOWN = 0.005
_TREE_HEADING = "Tree (at each leaf: the class, and how many of the leaf's training rows have it)"
_BAYES_RULE = [
    "For each class, multiply its prior by the likelihood of each value that is not missing.",
    "The probabilities are those products, divided by their sum.",
]
_NORMAL_RULE = [
    "For a number's likelihood, round it to a multiple of the step, and take the probability",
    "  that the class's normal distribution gives to half a step either side (at least 1e-75).",
]
_NEIGHBOUR_RULE = [
    "Predict the class of the nearest training row; equally near rows vote, by their weights.",
    "The distance is the sum of the squared differences. A number's difference is divided by its",
    "  range, widened if need be to hold the new value. Levels differ by 0 or 1. A missing value",
    "  is as far away as it can be.",
    "The saved model holds the training rows' values of these features: share it as you would",
    "  the data.",
]


def describe(model: Model) -> str:
    view = view_of(model)
    sections = _LAYOUTS[type(view.body)](view, view.body)
    sections += [wrapped(view.notes, WIDTH), grid_lines(view.grid)]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _formulas(view: View) -> list[str]:
    lines = [
        f"  {view.name(f)} = {view.text(f)}" if f in view.short_names else f"  {view.text(f)}"
        for f, formula in view.features.items()
        if not formula.is_column
    ]
    return ["Formulas", *lines] if lines else []


def _sums(view: View, sums: Sums) -> list[list[str]]:
    lines = [f"{view.title} (most important terms first)"]
    for label in range(len(view.classes)) if sums.subject is None else [sums.subject]:
        heading = f"  score of {view.classes[label]} =" if sums.subject is None else "  score ="
        parts = [(term.weights[label], f"* {_factor(view, term)}") for term in sums.terms]
        rows = [[_signed(w), text] for w, text in [*parts, (sums.intercepts[label], "")] if w]
        lines += [heading, *aligned(rows, "<<", indent=4)] if rows else [f"{heading} 0"]
    return [
        lines,
        _probability_rule(view.classes, sums) if view.classes else [view.scale.rule("score")],
    ]


def _probability_rule(names: list[str], sums: Sums) -> list[str]:
    floor, span = number_text(sums.floor), number_text(sums.span)
    if sums.subject is not None:
        top = f"{floor} + {span}" if sums.floor else "1"
        subject = f"{names[sums.subject]}, rather than {names[1 - sums.subject]}"
        rule = f"Probability of {subject} = {top} / (1 + exp(-score))."
    else:
        scaled = f"{floor} + {span} * " if sums.floor else ""
        rule = f"Probability of a class = {scaled}exp(its score) / the sum of all exp(score)."
    reason = f"The {floor} allows for rows whose label does not follow the rule."
    return [rule, reason] if sums.floor else [rule]


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {number_text(abs(value))}"


def _factor(view: View, term: Addend) -> str:
    text = view.text(term.feature)
    if term.lower is None and term.upper is None:
        return f"({text})" if binding(view.features[term.feature]) < Binding.POWER else text
    if term.lower is not None:
        text = f"max({text}, {number_text(term.lower)})"
    return text if term.upper is None else f"min({text}, {number_text(term.upper)})"


def _outline(view: View, outline: Outline) -> list[list[str]]:
    lines = [_TREE_HEADING]
    # To add leaves up, a reader needs each class's probability. Of two, one gives the other.
    shows_others = len(view.classes) > 2 and outline.is_spread
    for branch in outline.listed():
        line = "  " + "|   " * (branch.depth - 1) + _condition(view, branch)
        if branch.leaf:
            line += f"{':' * bool(branch.depth)} {_leaf(view.classes, branch.leaf, shows_others)}"
        lines.append(line)
    return [_formulas(view), lines, wrapped(outline.notes)]


def _condition(view: View, branch: Branch) -> str:
    texts = (f"{view.name(c.feature)} {c.code}{c.star}" for c in branch.clauses)
    return f" {branch.joiner} ".join(texts) or ("otherwise" if branch.depth else "always")


def _leaf(names: list[str], leaf: Leaf, shows_others: bool) -> str:
    others = "".join(
        f"; {names[other]} {share:.0%}"
        for other, share in enumerate(leaf.proba)
        if shows_others and other != leaf.label and share > _LEAST_SHARE_SHOWN
    )
    return f"{names[leaf.label]} ({leaf.support}{others})"


def _likelihoods(view: View, bayes: Likelihoods) -> list[list[str]]:
    n_classes = len(view.classes)
    rows = [["", *view.classes], ["prior", *_numbers(bayes.priors)]]
    for feature, part in bayes.features.items():
        if isinstance(part, Bells):
            named = {"mean": part.means, "standard deviation": part.deviations}
            named["step"] = (part.step,) * n_classes
        else:
            named = {quote_level(level): shares for level, shares in part.items()}
        rows.append([view.name(feature), *[""] * n_classes])
        rows += [[f"  {name}", *_numbers(values)] for name, values in named.items()]
    table = ["Naive Bayes", *aligned(rows, "<" + ">" * n_classes, indent=2)]
    has_normal = any(isinstance(part, Bells) for part in bayes.features.values())
    return [_formulas(view), table, _BAYES_RULE + _NORMAL_RULE * has_normal]


def _neighbours(view: View, knn: Neighbours) -> list[list[str]]:
    rows = [["feature", "lowest", "highest"]]
    rows += [[view.name(f), *(_numbers(r) if r else ["", ""])] for f, r in enumerate(knn.ranges)]
    heading = f"Nearest neighbour among {knn.n_rows} training rows"
    return [_formulas(view), [heading, *aligned(rows, "<>>", indent=2)], _NEIGHBOUR_RULE]


def _opaque(view: View, opaque: Opaque) -> list[list[str]]:
    names = [f"  {view.name(feature)}" for feature in view.features]
    return [_formulas(view), [f"{opaque.name}, fitted on", *names]]


def _numbers(values: Iterable[float]) -> list[str]:
    return [number_text(significant(value, _DIGITS)) for value in values]


def _law(view: View, law: Law) -> list[list[str]]:
    return [[f"{quote_name(law.target)} = {view.text(0)}"]]


_LAYOUTS: dict[type, Callable[..., list[list[str]]]] = {
    Effects: effects_sections,
    Law: _law,
    Sums: _sums,
    Outline: _outline,
    Likelihoods: _likelihoods,
    Neighbours: _neighbours,
    Opaque: _opaque,
}
