"""A model as a fragment of HTML, for notebooks and the report. It has no script."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.documents.html_terms import Span, bayes_view, linear_view
from evofeat.export.documents.html_tree import tree_view
from evofeat.export.documents.mathml import MathML
from evofeat.export.documents.templating import longest_word, render
from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS
from evofeat.formula.printing import Vocabulary, tested_level, to_text
from evofeat.model.describe import notes
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.foreign import Foreign
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree
from evofeat.model.wording import abbreviations

_ROOM = 105
_ROOM_IN_A_TABLE = 58
_LEAST_ROOM_BESIDE_CLASSES = 30
_LEAST_LETTERS_OF_A_CELL = 8
_LETTERS_ROUND_A_CELL = 3


def model_html(model: Model, spans: Mapping[int, Span] | None = None) -> str:
    """`spans` gives a low and a high value of each feature, by which to size terms' effects."""
    room, has_class_columns = _layout(model)
    typeset = {f: formula_html(model, f, room) for f in model.scorer.used_features()}
    return render(
        "model.html",
        ("evofeat.export.documents",),
        classes=model.class_names,
        has_class_columns=has_class_columns,
        typeset=typeset,
        formulas=[feature for feature in typeset if not model.features[feature].is_column],
        short_names=abbreviations(model),
        size=model.solution.size,
        n_numbers=model.count_numbers(),
        notes=notes(model),
        **_scorer_view(model, spans or {}),
    )


def _layout(model: Model) -> tuple[int, bool]:
    """The letters left for a formula, and whether there is room for a column for each class."""
    scorer = model.scorer
    if not isinstance(scorer, Linear | Bayes):
        return _ROOM, False
    widths = [max(longest_word([name]), _LEAST_LETTERS_OF_A_CELL) for name in model.class_names]
    room = _ROOM - sum(width + _LETTERS_ROUND_A_CELL for width in widths)
    is_log_odds = isinstance(scorer, Linear) and scorer.log_odds_class is not None
    if is_log_odds or room < _LEAST_ROOM_BESIDE_CLASSES:
        return _ROOM_IN_A_TABLE, False
    return min(room, _ROOM_IN_A_TABLE), True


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


def _scorer_view(model: Model, spans: Mapping[int, Span]) -> dict[str, Any]:
    scorer = model.scorer
    if isinstance(scorer, Tree):
        return {"kind": "tree", **tree_view(model, scorer)}
    if isinstance(scorer, Linear):
        return {"kind": "linear", **linear_view(model, scorer, spans)}
    if isinstance(scorer, Bayes):
        return {"kind": "bayes", **bayes_view(model, scorer)}
    if isinstance(scorer, Knn):
        return {"kind": "knn", "n_rows": len(scorer.rows)}
    assert isinstance(scorer, Foreign)
    return {"kind": "foreign", "title": type(scorer.estimator).__name__}
