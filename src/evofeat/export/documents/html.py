"""A model as a fragment of HTML, for notebooks and the report. It has no script."""

from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.documents.html_effects import effects_values
from evofeat.export.documents.html_terms import WIDTH, Span, likelihoods_values, sums_values
from evofeat.export.documents.html_tree import outline_values
from evofeat.export.documents.mathml import MathML
from evofeat.export.documents.templating import render
from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS
from evofeat.formula.printing import Vocabulary, tested_level, to_text
from evofeat.model.model import Model
from evofeat.model.view import Effects, Law, Likelihoods, Neighbours, Opaque, Outline, Sums
from evofeat.model.wording import view_of

_LAYOUTS: dict[type, Callable[..., dict[str, Any]]] = {
    Effects: effects_values,
    Law: lambda _, law, __: {"kind": "law", "title": "Equation", "target": law.target, "room": 70},
    Outline: outline_values,
    Sums: sums_values,
    Likelihoods: likelihoods_values,
    Neighbours: lambda _, knn, __: {"kind": "knn", "n_rows": knn.n_rows},
    Opaque: lambda _, opaque, __: {"kind": "foreign", "title": opaque.name},
}


def model_html(model: Model, spans: Mapping[int, Span] | None = None) -> str:
    """`spans` gives a low and a high value of each feature, by which to size terms' effects."""
    view = view_of(model)
    values = _LAYOUTS[type(view.body)](view, view.body, spans or {})
    room = values.get("room", WIDTH)
    typeset = {f: formula_html(model, f, room) for f in view.features}
    return render(
        "model.html",
        ("evofeat.export.documents",),
        classes=view.classes,
        typeset=typeset,
        formulas=[feature for feature in typeset if not view.features[feature].is_column],
        short_names=view.short_names,
        size=model.solution.size,
        n_numbers=model.count_numbers(),
        notes=view.notes,
        grid=view.grid,
        maths=lambda formula: _typeset(formula, view.vocabulary, room),
        **values,
    )


def formula_html(model: Model, feature: int, room: int) -> Markup:
    return _typeset(model.features[feature], model.vocabulary, room)


def _typeset(formula: Formula, vocabulary: Vocabulary, room: int) -> Markup:
    """Typeset if it fits in `room` letters. Else it is text, since MathML cannot wrap."""
    if _typeset_width(formula, vocabulary) > room:
        text = printable(to_text(formula, vocabulary))
        return Markup('<span class="ef-long">{}</span>').format(text)
    return MathML(vocabulary).whole(formula)


def _typeset_width(formula: Formula, vocabulary: Vocabulary) -> int:
    if not formula.args or tested_level(formula, vocabulary) is not None:
        return len(to_text(formula, vocabulary))
    widths = [_typeset_width(operand, vocabulary) for operand in formula.args]
    if formula.op == "div":
        return max(widths) + 1
    return sum(widths) + len(OPERATORS[formula.op].symbol) + 2
