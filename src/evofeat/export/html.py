"""A model as a fragment of HTML, for notebooks and the report. It has no script."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from evofeat.export.html_terms import Span, bayes_view, linear_view
from evofeat.export.html_tree import tree_view
from evofeat.export.mathml import MathML
from evofeat.export.outline import abbreviations
from evofeat.export.templating import environment
from evofeat.learners.bayes import Bayes
from evofeat.learners.foreign import Foreign
from evofeat.learners.knn import Knn
from evofeat.learners.linear import Linear
from evofeat.learners.tree import Tree
from evofeat.model.describe import notes
from evofeat.model.model import Model


def model_html(model: Model, spans: Mapping[int, Span] | None = None) -> str:
    """`spans` gives a low and a high value of each feature, by which to size terms' effects."""
    typeset = {f: formula_html(model, f) for f in model.learner.used_features()}
    template = environment("evofeat.export").get_template("model.html")
    return template.render(
        classes=model.class_names,
        typeset=typeset,
        formulas=[feature for feature in typeset if not model.features[feature].is_column],
        short_names=abbreviations(model),
        size=model.solution.size,
        n_numbers=model.count_numbers(),
        notes=notes(model),
        **_learner_view(model, spans or {}),
    )


def formula_html(model: Model, feature: int) -> Markup:
    return MathML(model.vocabulary).whole(model.features[feature])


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
