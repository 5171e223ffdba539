"""Each scorer as an exported function: `scores(x)` for a sum, else `probabilities(x)`."""

from collections.abc import Callable

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.source import (
    INDENT,
    Group,
    Snippet,
    call,
    comment,
    function,
    lines,
    listed,
    literal,
    prefixed,
)
from evofeat.export.code.python.sums import additive_source, linear_source
from evofeat.export.code.python.tree import TreeWriter
from evofeat.export.names import plain_labels
from evofeat.model.model import Model
from evofeat.model.scorers.additive import Additive
from evofeat.model.scorers.bayes import Bayes, Normal
from evofeat.model.scorers.equation import Equation
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree


def scorer_source(model: Model, features: Features) -> list[str]:
    """Top-level blocks of source."""
    return _WRITERS[type(model.scorer)](model, model.scorer, features)


def _tree(model: Model, tree: Tree, features: Features) -> list[str]:
    body = [f"{INDENT}return list(add_up(tree(x), dict.fromkeys(CLASSES, 0.0)).values())"]
    return [_probabilities("A decision tree", body), *TreeWriter(model, tree, features).functions()]


def _equation(model: Model, equation: Equation, features: Features) -> list[str]:
    body = [f"{INDENT}return [filled({features.value(0)}, math.nan)]"]
    return [function("scores(x)", "The equation's value, or NaN where it has none.", body)]


def _knn(model: Model, knn: Knn, features: Features) -> list[str]:
    values = listed(map(features.value, knn.used_features()))
    votes = call("return nearest_votes", values, "TRAINING_ROWS", "RANGES", "CLASSES")
    return [_probabilities("Nearest neighbour", lines(votes, 1)), _stored_rows(model, knn)]


def _probabilities(kind: str, body: list[str]) -> str:
    return function("probabilities(x)", f"{kind}. The result is in the order of CLASSES.", body)


def _bayes(model: Model, bayes: Bayes, features: Features) -> list[str]:
    likelihoods: list[Snippet] = []
    for feature, part in enumerate(bayes.features):
        value = features.value(feature)
        if isinstance(part, Normal):
            fields = {"precision": part.precision, "means": part.means}
            fields["deviations"] = part.deviations
            settings = [prefixed(f"{name}=", literal(field)) for name, field in fields.items()]
            likelihoods.append(call("normal_likelihoods", value, *settings))
        else:
            table = literal(dict(zip(model.levels(feature) or (), part.likelihoods, strict=True)))
            assert isinstance(table, Group)
            likelihoods.append(Group("{", table.items, f"}}.get({value})"))
    body = [
        *lines(prefixed("priors = ", literal(bayes.priors)), 1),
        *lines(prefixed("likelihoods = ", listed(likelihoods)), 1),
        f"{INDENT}return naive_bayes(priors, likelihoods)",
    ]
    return [_probabilities("Naive Bayes", body)]


def _stored_rows(model: Model, knn: Knn) -> str:
    labels = plain_labels(model)
    levels = [model.levels(feature) for feature in knn.used_features()]
    rows = []
    for row, label, weight in zip(knn.rows, knn.labels, knn.weights, strict=True):
        cells = zip(row, levels, strict=True)
        values = [names[int(v)] if names and v is not None else v for v, names in cells]
        rows.append(Group("(", [literal(values), literal(labels[label]), literal(weight)], ")"))
    return "\n".join(
        [
            *comment("Each feature's lowest and highest training value; None if it has levels."),
            *lines(prefixed("RANGES = ", literal(knn.ranges))),
            "",
            *comment("The features, the class and the weight of each training row."),
            *lines(prefixed("TRAINING_ROWS = ", listed(rows))),
        ]
    )


_WRITERS: dict[type, Callable[..., list[str]]] = {
    Tree: _tree,
    Linear: linear_source,
    Additive: additive_source,
    Equation: _equation,
    Bayes: _bayes,
    Knn: _knn,
}
