"""Naive Bayes as tables that a person can work from."""

from collections.abc import Iterable

from evofeat.formula.printing import number_text, quote_level
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Bayes, Normal
from evofeat.model.wording import aligned, feature_names
from evofeat.rounding import significant

_DIGITS = 6
_RULE = [
    "For each class, multiply its prior by the likelihood of each value that is not missing.",
    "The probabilities are those products, divided by their sum.",
]
_NORMAL_RULE = [
    "For a number's likelihood, round it to a multiple of the step, and take the probability",
    "  that the class's normal distribution gives to half a step either side (at least 1e-75).",
]


def describe_bayes(model: Model, scorer: Bayes) -> list[str]:
    rows = [["", *model.class_names], ["prior", *_numbers(scorer.priors)]]
    for feature, name in feature_names(model).items():
        rows += _feature_rows(model, scorer, feature, name)
    table = aligned(rows, "<" + ">" * len(scorer.priors))
    has_normal = any(isinstance(feature, Normal) for feature in scorer.features)
    rules = [*_RULE, *(_NORMAL_RULE if has_normal else [])]
    return ["Naive Bayes", *(f"  {line}" for line in table), "", *rules]


def _feature_rows(model: Model, scorer: Bayes, feature: int, name: str) -> list[list[str]]:
    fitted, blanks = scorer.features[feature], [""] * len(scorer.priors)
    if isinstance(fitted, Normal):
        return [
            [name, *blanks],
            ["  mean", *_numbers(fitted.means)],
            ["  standard deviation", *_numbers(fitted.deviations)],
            ["  step", *_numbers([fitted.precision] * len(blanks))],
        ]
    levels = zip(model.levels(feature) or (), fitted.likelihoods, strict=True)
    return [[name, *blanks], *([f"  {quote_level(a)}", *_numbers(b)] for a, b in levels)]


def _numbers(values: Iterable[float]) -> list[str]:
    return [number_text(significant(value, _DIGITS)) for value in values]
