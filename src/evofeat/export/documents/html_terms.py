"""Weighted sums and likelihoods, as the values of the template terms.html."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evofeat.export.documents.templating import longest_word
from evofeat.formula.printing import is_yes_or_no, number_text
from evofeat.model.view import Addend, Bells, Likelihoods, Sums, View
from evofeat.rounding import significant

Span = tuple[float, float]

WIDTH = 105
"""The letters in a line."""

_ROOM_IN_A_TABLE = 58
_LEAST_ROOM_BESIDE_CLASSES = 30
_LEAST_LETTERS_OF_A_CELL = 8
_LETTERS_ROUND_A_CELL = 3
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


def sums_values(view: View, sums: Sums, spans: Mapping[int, Span]) -> dict[str, Any]:
    subject = sums.subject
    within = [_within(term, spans.get(term.feature)) for term in sums.terms]
    swings = [
        [weight * (span[1] - span[0]) if span else 0.0 for weight in term.weights]
        for term, span in zip(sums.terms, within, strict=True)
    ]
    largest = max((abs(swing) for by_class in swings for swing in by_class), default=0) or 1
    rows = [
        _Row(
            term.feature,
            cells=list(map(_signed, term.weights)),
            pulls=[swing / largest for swing in by_class],
            remark=_bounds_text(term),
            effect=() if subject is None else _effect(view, term, subject, span),
        )
        for term, span, by_class in zip(sums.terms, within, swings, strict=True)
    ]
    constant = _Row(None, list(map(_signed, sums.intercepts)), [0.0] * len(sums.intercepts))
    return {
        "kind": "linear",
        "title": view.title,
        "rule": view.scale.rule("score"),
        **_room(view, subject is not None),
        "rows": [*rows, constant],
        "is_log_odds": subject is not None,
        "subject": subject,
        "has_spans": bool(spans),
        "floor": number_text(sums.floor) if sums.floor else None,
        "span": number_text(sums.span),
    }


def _within(term: Addend, span: Span | None) -> Span | None:
    lower = -math.inf if term.lower is None else term.lower
    upper = math.inf if term.upper is None else term.upper
    return span and (min(max(span[0], lower), upper), min(max(span[1], lower), upper))


def _signed(weight: float) -> str:
    return f"{'−' if weight < 0 else '+'}{number_text(abs(weight))}" if weight else ""


def _bounds_text(term: Addend) -> str:
    lower, upper = (None if b is None else number_text(b) for b in (term.lower, term.upper))
    if lower and upper:
        return f"held between {lower} and {upper}"
    return f"held to at least {lower}" if lower else f"held to at most {upper}" if upper else ""


def _effect(view: View, term: Addend, subject: int, span: Span | None) -> tuple[str, ...]:
    """What happens to the odds or the prediction, and when."""
    weight, formula = term.weights[subject], view.features[term.feature]
    if is_yes_or_no(formula):
        return _change_text(view, weight), "where it holds"
    if span and span[0] < span[1]:
        low, high = _rough(span)
        return _change_text(view, weight * (span[1] - span[0])), f"as it goes from {low} to {high}"
    if not 1e-300 < abs(weight) < 1e300:
        return ()
    step = 10.0 ** round(math.log10(0.5 / abs(weight)))
    return _change_text(view, weight * step), f"for each {step:g} more"


def _rough(span: Span) -> list[str]:
    """Both ends with three digits, or with as many as tell them apart."""
    for digits in range(3, 18):
        ends = [significant(end, digits) for end in span]
        if abs((ends[1] - ends[0]) / (span[1] - span[0]) - 1) < 0.05:
            break
    return list(map(number_text, ends))


def _change_text(view: View, change: float) -> str:
    if not view.scale.is_ratio:
        return _signed(significant(change, 3)) or "0"
    noun = view.scale.measure.removesuffix(" ratio").replace("ratio of means", "mean")
    sign = "÷" if change < 0 else "×"
    if abs(change) >= math.log(_LARGEST_FACTOR - 1):
        return f"{noun} {sign} over {_LARGEST_FACTOR:,}"
    return f"{noun} {sign} {math.exp(abs(change)):.3g}"


def likelihoods_values(view: View, bayes: Likelihoods, spans: object) -> dict[str, Any]:
    labels = range(len(view.classes))
    cells = {f: [_typical(part, label) for label in labels] for f, part in bayes.features.items()}
    priors = None, [f"{prior:.1%}" for prior in bayes.priors]
    rows = [
        _Row(feature, texts, [0.0] * len(labels)) for feature, texts in [*cells.items(), priors]
    ]
    return {"kind": "bayes", "rows": rows, **_room(view, is_log_odds=False)}


def _typical(part: Bells | dict[str, tuple[float, ...]], label: int) -> str:
    if isinstance(part, Bells):
        return part.text(label)
    commonest = sorted(part, key=lambda level: -part[level][label])[:_LEVELS_SHOWN]
    return ", ".join(f"{level} {part[level][label]:.0%}" for level in commonest)


def _room(view: View, is_log_odds: bool) -> dict[str, Any]:
    """The letters left for a formula, and whether there is room for a column for each class."""
    widths = [max(longest_word([name]), _LEAST_LETTERS_OF_A_CELL) for name in view.classes]
    room = WIDTH - sum(width + _LETTERS_ROUND_A_CELL for width in widths)
    fits = not is_log_odds and room >= _LEAST_ROOM_BESIDE_CLASSES
    return {"room": min(room if fits else WIDTH, _ROOM_IN_A_TABLE), "has_class_columns": fits}
