"""What the model view shows of a linear model and of Naive Bayes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evofeat.formula.printing import number_text
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Bayes, Frequencies, Normal
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.wording import is_yes_or_no, normal_text
from evofeat.rounding import significant

Span = tuple[float, float]

_LEVELS_SHOWN = 3
_LARGEST_FACTOR = 1000


@dataclass(frozen=True)
class _Row:
    """A feature, or None for the constant. Each class has a cell, and a pull from -1 to 1."""

    feature: int | None
    cells: list[str]
    pulls: list[float]
    remark: str = ""
    effect: tuple[str, ...] = ()


def linear_view(model: Model, linear: Linear, spans: Mapping[int, Span]) -> dict[str, Any]:
    subject = linear.log_odds_class
    within = [_within(term, spans.get(term.feature)) for term in linear.terms]
    swings = [
        [weight * (span[1] - span[0]) if span else 0.0 for weight in term.coefficients]
        for term, span in zip(linear.terms, within, strict=True)
    ]
    largest = max((abs(swing) for by_class in swings for swing in by_class), default=0) or 1
    rows = [
        _Row(
            term.feature,
            cells=list(map(_signed, term.coefficients)),
            pulls=[swing / largest for swing in by_class],
            remark=_bounds_text(term),
            effect=() if subject is None else _effect(model, term, subject, span),
        )
        for term, span, by_class in zip(linear.terms, within, swings, strict=True)
    ]
    constant = _Row(None, list(map(_signed, linear.intercepts)), [0.0] * len(model.classes))
    return {
        "rows": [*rows, constant],
        "is_log_odds": subject is not None,
        "subject": subject,
        "has_spans": bool(spans),
        "floor": number_text(linear.floor) if linear.floor else None,
        "span": number_text(linear.span),
    }


def _within(term: Term, span: Span | None) -> Span | None:
    lower, upper = term.bounds()
    return span and (min(max(span[0], lower), upper), min(max(span[1], lower), upper))


def _signed(weight: float) -> str:
    return f"{'−' if weight < 0 else '+'}{number_text(abs(weight))}" if weight else ""


def _bounds_text(term: Term) -> str:
    lower, upper = (None if b is None else number_text(b) for b in (term.lower, term.upper))
    if lower and upper:
        return f"held between {lower} and {upper}"
    return f"held to at least {lower}" if lower else f"held to at most {upper}" if upper else ""


def _effect(model: Model, term: Term, subject: int, span: Span | None) -> tuple[str, ...]:
    """What happens to the odds, and when."""
    weight, formula = term.coefficients[subject], model.features[term.feature]
    if is_yes_or_no(formula):
        return _odds_text(weight), "where it holds"
    if span and span[0] < span[1]:
        low, high = _rough(span)
        return _odds_text(weight * (span[1] - span[0])), f"as it goes from {low} to {high}"
    if not 1e-300 < abs(weight) < 1e300:
        return ()
    step = 10.0 ** round(math.log10(0.5 / abs(weight)))
    return _odds_text(weight * step), f"for each {step:g} more"


def _rough(span: Span) -> list[str]:
    """Both ends with three digits, or with as many as tell them apart."""
    for digits in range(3, 18):
        ends = [significant(end, digits) for end in span]
        if abs((ends[1] - ends[0]) / (span[1] - span[0]) - 1) < 0.05:
            break
    return list(map(number_text, ends))


def _odds_text(log_odds: float) -> str:
    sign = "÷" if log_odds < 0 else "×"
    if abs(log_odds) >= math.log(_LARGEST_FACTOR - 1):
        return f"odds {sign} over {_LARGEST_FACTOR:,}"
    return f"odds {sign} {math.exp(abs(log_odds)):.3g}"


def bayes_view(model: Model, bayes: Bayes) -> dict[str, Any]:
    labels = range(len(model.classes))
    no_pulls = [0.0] * len(labels)
    rows = [
        _Row(feature, [_typical(model, feature, part, label) for label in labels], no_pulls)
        for feature, part in enumerate(bayes.features)
    ]
    return {"rows": [*rows, _Row(None, [f"{prior:.1%}" for prior in bayes.priors], no_pulls)]}


def _typical(model: Model, feature: int, part: Normal | Frequencies, label: int) -> str:
    if isinstance(part, Normal):
        return normal_text(part, label)
    by_level = zip(model.levels(feature) or (), part.likelihoods, strict=True)
    commonest = sorted(by_level, key=lambda level: -level[1][label])[:_LEVELS_SHOWN]
    return ", ".join(f"{level} {by_class[label]:.0%}" for level, by_class in commonest)
