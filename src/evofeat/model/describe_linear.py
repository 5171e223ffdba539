"""A logistic model as sums that a person can work out."""

from evofeat.formula.operators import Binding
from evofeat.formula.printing import binding, number_text
from evofeat.model.model import Model
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.wording import aligned


def describe_linear(model: Model, linear: Linear) -> list[str]:
    names, alone = model.class_names, linear.log_odds_class
    lines = ["Logistic model (most important terms first)"]
    for label in range(len(names)) if alone is None else [alone]:
        heading = f"  score of {names[label]} =" if alone is None else "  score ="
        if linear.is_blank(label):
            lines.append(f"{heading} 0")
        else:
            lines += [heading, *(f"    {line}" for line in _sum_lines(model, linear, label))]
    return [*lines, "", *_probability_rule(model, linear)]


def _probability_rule(model: Model, linear: Linear) -> list[str]:
    """Sentences that turn scores into probabilities."""
    names, floor, span = model.class_names, number_text(linear.floor), number_text(linear.span)
    if (label := linear.log_odds_class) is not None:
        top = f"{floor} + {span}" if linear.floor else "1"
        subject = f"{names[label]}, rather than {names[1 - label]}"
        rule = f"Probability of {subject} = {top} / (1 + exp(-score))."
    else:
        scaled = f"{floor} + {span} * " if linear.floor else ""
        rule = f"Probability of a class = {scaled}exp(its score) / the sum of all exp(score)."
    reason = f"The {floor} allows for rows whose label does not follow the rule."
    return [rule, reason] if linear.floor else [rule]


def _sum_lines(model: Model, linear: Linear, label: int) -> list[str]:
    rows = [
        [_signed(term.coefficients[label]), f"* {_factor_text(model, term)}"]
        for term in linear.terms
        if term.coefficients[label]
    ]
    if linear.intercepts[label]:
        rows.append([_signed(linear.intercepts[label]), ""])
    return aligned(rows, "<<")


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {number_text(abs(value))}"


def _factor_text(model: Model, term: Term) -> str:
    text = model.text(term.feature)
    if term.lower is None and term.upper is None:
        return f"({text})" if binding(model.features[term.feature]) < Binding.POWER else text
    if term.lower is not None:
        text = f"max({text}, {number_text(term.lower)})"
    return text if term.upper is None else f"min({text}, {number_text(term.upper)})"
