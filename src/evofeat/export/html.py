"""A model as a fragment of HTML, for notebooks and the report. It has no script."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.html_terms import Span, bayes_view, linear_view
from evofeat.export.html_tree import tree_view
from evofeat.export.mathml import MathML
from evofeat.export.outline import abbreviations
from evofeat.export.templating import render
from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS
from evofeat.formula.printing import Vocabulary, tested_level, to_text
from evofeat.learners.bayes import Bayes
from evofeat.learners.foreign import Foreign
from evofeat.learners.knn import Knn
from evofeat.learners.linear import Linear
from evofeat.learners.tree import Tree
from evofeat.model.describe import notes
from evofeat.model.model import Model

_ROOM = 105
_ROOM_IN_A_TABLE = 58


def model_html(model: Model, spans: Mapping[int, Span] | None = None) -> str:
    """`spans` gives a low and a high value of each feature, by which to size terms' effects."""
    room = _ROOM_IN_A_TABLE if isinstance(model.learner, Linear | Bayes) else _ROOM
    typeset = {f: formula_html(model, f, room) for f in model.learner.used_features()}
    return render(
        "model.html",
        ("evofeat.export",),
        classes=model.class_names,
        typeset=typeset,
        formulas=[feature for feature in typeset if not model.features[feature].is_column],
        short_names=abbreviations(model),
        size=model.solution.size,
        n_numbers=model.count_numbers(),
        notes=notes(model),
        **_learner_view(model, spans or {}),
    )


def formula_html(model: Model, feature: int, room: int) -> Markup:
    """Typeset if it fits in `room` letters. Else it is text, since MathML cannot wrap."""
    formula = model.features[feature]
    if _typeset_width(formula, model.vocabulary) > room:
        return Markup('<span class="ef-long">{}</span>').format(printable(model.text(feature)))
    return MathML(model.vocabulary).whole(formula)


def _typeset_width(formula: Formula, vocabulary: Vocabulary) -> int:
    if not formula.args or tested_level(formula, vocabulary) is not None:
        return len(to_text(formula, vocabulary))
    widths = [_typeset_width(operand, vocabulary) for operand in formula.args]
    if formula.op == "div":
        return max(widths) + 1
    return sum(widths) + len(OPERATORS[formula.op].symbol) + 2


def _learner_view(model: Model, spans: Mapping[int, Span]) -> dict[str, Any]:
    learner = model.learner
    if isinstance(learner, Tree):
        return {"kind": "tree", **tree_view(model, learner)}
    if isinstance(learner, Linear):
        return {"kind": "linear", **linear_view(model, learner, spans)}
    if isinstance(learner, Bayes):
        return {"kind": "bayes", **bayes_view(model, learner)}
    if isinstance(learner, Knn):
        return {"kind": "knn", "n_rows": len(learner.rows)}
    assert isinstance(learner, Foreign)
    return {"kind": "foreign", "title": type(learner.estimator).__name__}
