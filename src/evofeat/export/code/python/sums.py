"""A sum of terms or of effects as the exported function `scores(x)`, and its softmax."""

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.source import (
    INDENT,
    Snippet,
    call,
    comment,
    function,
    lines,
    literal,
    prefixed,
)
from evofeat.formula.formula import column
from evofeat.model.model import Model
from evofeat.model.scorers.additive import Additive, Curve, Effect, Steps
from evofeat.model.scorers.effect import Operand
from evofeat.model.scorers.linear import Linear
from evofeat.outcomes.links import above_floor

_POINTS = '''def points(row):
    """The row's total on the scorecard."""
    return total_points(features(row))'''


def linear_source(model: Model, linear: Linear, features: Features) -> list[str]:
    body = []
    if any(term.lower is None or term.upper is None for term in linear.terms):
        body += comment("The huge bounds only keep the scores finite.", 1)
    for number, term in enumerate(linear.terms, 1):
        bounds = map(literal, term.bounds())
        body += lines(call(f"t{number} = clip", features.value(term.feature), *bounds), 1)
    body.append(f"{INDENT}return [")
    for label, name in enumerate(model.class_names or [""]):
        body += comment(name, 2) + _weighted_sum(linear, label)
    return _linked(model, "A weighted sum of terms", [*body, f"{INDENT}]"], linear.floor)


def _weighted_sum(linear: Linear, label: int) -> list[str]:
    parts = [str(literal(float(linear.intercepts[label])))]
    for number, term in enumerate(linear.terms, 1):
        if weight := term.coefficients[label]:
            parts.append(f"{'-' if weight < 0 else '+'} {literal(abs(weight))} * t{number}")
    parts[-1] += ","
    if sum(map(len, parts)) + len(parts) < 90:
        parts = [" ".join(parts)]
    return [2 * INDENT + part for part in parts]


def additive_source(model: Model, additive: Additive, features: Features) -> list[str]:
    card, is_one = additive.points, len(additive.intercepts) == 1
    start = (card.base,) if card else tuple(map(float, additive.intercepts))
    body = lines(prefixed("total = ", literal(start[0] if is_one else start)), 1)
    for effect, operand in zip(additive.applied(), additive.operands(model.features), strict=True):
        body += ["", *comment(model.text(effect.feature), 1)]
        body += _effect_lines(model, effect, operand, features)
    result = "[0.0, {}]" if len(model.classes) == 2 else "[{}]" if is_one else "{}"
    if not card:
        return _linked(
            model, "A sum of effects", [*body, "", f"{INDENT}return {result.format('total')}"]
        )
    above = f"(total_points(x) - {card.base})" if card.base else "total_points(x)"
    score = f"{literal(float(additive.intercepts[0]))} + {literal(card.log_odds)} * {above}"
    return [
        _POINTS,
        *_linked(model, "A scorecard", [f"{INDENT}return {result.format(score)}"]),
        function("total_points(x)", None, [*body, "", f"{INDENT}return total"]),
    ]


def _effect_lines(model: Model, effect: Effect, operand: Operand, features: Features) -> list[str]:
    value, body = features.value_of(operand.formula), []
    if not operand.formula.is_column or any(operand.columns.values()):
        guards = (
            call("not_a_code", name, literal(codes)) if codes else name
            for position, codes in operand.columns.items()
            for name in [features.value_of(column(position))]
        )
        body, value = lines(call("value = if_known", value, *guards), 1), "value"
    n_scores = len(effect.entries[0].adds)
    totals = {s: "total" if n_scores == 1 else f"total[{s}]" for s in range(n_scores)}
    totals = {s: name for s, name in totals.items() if any(e.adds[s] for e in effect.entries)}
    levels = model.levels(effect.feature) or ()
    added = [
        prefixed(f"{name} += ", _looked_up(effect, s, value, levels)) for s, name in totals.items()
    ]
    if not (operand.flag and effect.otherwise and totals):
        return body + [line for code in added for line in lines(code, 1)]
    return [
        *body,
        f"{INDENT}if {features.value_of(operand.flag)}:",
        *(line for code in added for line in lines(code, 2)),
        f"{INDENT}else:",
        *(
            f"{2 * INDENT}{name} += {literal(effect.otherwise.adds[s])}"
            for s, name in totals.items()
        ),
    ]


def _looked_up(effect: Effect, score: int, value: str, levels: tuple[str, ...]) -> Snippet:
    shape, options = effect.shape, []
    amounts = [entry.adds[score] for entry in shape.entries]
    if effect.codes:
        codes = {code.value: code.entry.adds[score] for code in effect.codes}
        options.append(prefixed("codes=", literal(codes)))
    if effect.missing:
        options.append(f"missing={literal(effect.missing.adds[score])}")
    if isinstance(shape, Curve):
        return call("on_curve", value, literal(shape.at), literal(amounts), *options)
    if isinstance(shape, Steps):
        return call("in_band", value, literal(shape.cuts), literal(amounts), *options)
    by_group = zip(shape.groups, amounts, strict=True)
    table = {levels[level]: amount for group, amount in by_group for level in group if amount}
    return call("of_level", value, literal(table), *options)


def _linked(model: Model, kind: str, body: list[str], floor: float = 0.0) -> list[str]:
    """`scores`, and for classes `probabilities`. The module applies any other link."""
    if model.link is not None:
        return [function("scores(x)", f"{kind}. The result holds the one score.", body)]
    result = [f"{INDENT}return softmax(scores(x))"]
    if floor:
        mixed = f"{literal(floor)} + {literal(above_floor(floor, len(model.classes)))} * p"
        result = comment(
            "Every class keeps a little probability, which allows for wrong labels.", 1
        )
        result.append(f"{INDENT}return [{mixed} for p in softmax(scores(x))]")
    return [
        function("probabilities(x)", "The result is in the order of CLASSES.", result),
        function("scores(x)", f"{kind}. The result has a score for each class.", body),
    ]
