"""The whole model as text that a person can apply by hand."""

from evofeat.escaping import printable
from evofeat.formula.formula import Formula
from evofeat.formula.printing import number_text, quote_name
from evofeat.model.describe_bayes import describe_bayes
from evofeat.model.describe_knn import describe_knn
from evofeat.model.describe_linear import describe_linear
from evofeat.model.describe_tree import describe_tree
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.foreign import Foreign
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree
from evofeat.model.wording import feature_names, wrapped

_COMPARISON_NOTE = "A comparison is 1 where it holds, else 0."
_OPERATOR_NOTES = {
    "mod": "a % b is the remainder, with the sign of a.",
    "log": "log(a) is the natural logarithm of |a|.",
    "slog": "slog(a) is ln(1 + |a|), with the sign of a.",
    "sigmoid": "sigmoid(a) is 1 / (1 + exp(-a)).",
    "hypot": "hypot(a, b) is sqrt(a^2 + b^2).",
    **dict.fromkeys(["gt", "ge", "lt", "le", "eq"], _COMPARISON_NOTE),
    **dict.fromkeys(["sin", "cos", "tan"], "Angles are in radians."),
}
_UNDEFINED_SOMEWHERE = {"div", "mod", "log", "sqrt", "pow"}


def describe(model: Model) -> str:
    sections = [_formula_lines(model), _scorer_lines(model), wrapped(notes(model))]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def notes(model: Model) -> list[str]:
    """Sentences on filling, operators and the threshold, without which the model is ambiguous."""
    return [*_fill_notes(model), *_operator_notes(model), *_threshold_notes(model)]


def _formula_lines(model: Model) -> list[str]:
    if isinstance(model.scorer, Linear):
        return []
    lines = []
    for feature, name in feature_names(model).items():
        if not model.features[feature].is_column:
            text = model.text(feature)
            lines.append(f"  {text}" if name == text else f"  {name} = {text}")
    return ["Formulas", *lines] if lines else []


def _scorer_lines(model: Model) -> list[str]:
    scorer = model.scorer
    if isinstance(scorer, Tree):
        return describe_tree(model, scorer)
    if isinstance(scorer, Linear):
        return describe_linear(model, scorer)
    if isinstance(scorer, Bayes):
        return describe_bayes(model, scorer)
    if isinstance(scorer, Knn):
        return describe_knn(model, scorer)
    assert isinstance(scorer, Foreign)
    heading = f"{type(scorer.estimator).__name__}, fitted on"
    return [heading, *(f"  {name}" for name in feature_names(model).values())]


def _fill_notes(model: Model) -> list[str]:
    fills = [
        f"{quote_name(model.schema.names[column])}={number_text(model.fills[column])}"
        for column in model.needed_columns()
        if column in model.fills
    ]
    return [f"Where a value is missing, use: {', '.join(fills)}."] if fills else []


def _operator_notes(model: Model) -> list[str]:
    used = [model.features[feature] for feature in model.scorer.used_features()]
    parts = [part for formula in used for part in formula.walk() if part.args]
    ops = {part.op for part in parts}
    notes = list(dict.fromkeys(note for op, note in _OPERATOR_NOTES.items() if op in ops))
    if tested := [part.args[0].index for part in parts if part.op == "missing"]:
        has_levels = any(model.schema.columns[column].levels for column in tested)
        unseen = " or is a level that training never saw" * has_levels
        notes.append(f"missing(a) is 1 where a is missing in the row as given{unseen}, else 0.")
    if any(_can_lack_an_operand(model, part) for part in parts):
        notes.append("An operation with a missing operand gives 0.")
    if ops & _UNDEFINED_SOMEWHERE:
        notes.append("An operation with no finite result, such as dividing by 0, gives 0.")
    return notes


def _can_lack_an_operand(model: Model, formula: Formula) -> bool:
    unfilled = (arg.is_column and arg.index not in model.fills for arg in formula.args)
    return formula.op != "missing" and any(unfilled)


def _threshold_notes(model: Model) -> list[str]:
    point, names = model.operating_point, model.class_names
    if point is None or point.threshold is None:
        return []
    other = names[1 - point.positive] if len(names) == 2 else "the likeliest other class"
    return [
        f"Predict {names[point.positive]} where its probability is at least "
        f"{number_text(point.threshold)}, else {other}."
    ]
