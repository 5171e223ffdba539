"""Nearest neighbour as its rule and its scales. The stored rows are left to the model file."""

from evofeat.formula.printing import number_text
from evofeat.model.model import Model
from evofeat.model.scorers.knn import Knn
from evofeat.model.wording import aligned, feature_names
from evofeat.rounding import significant

_DIGITS = 6
_RULE = [
    "Predict the class of the nearest training row; equally near rows vote, by their weights.",
    "The distance is the sum of the squared differences. A number's difference is divided by its",
    "  range, widened if need be to hold the new value. Levels differ by 0 or 1. A missing value",
    "  is as far away as it can be.",
    "The saved model holds the training rows' values of these features: share it as you would",
    "  the data.",
]


def describe_knn(model: Model, scorer: Knn) -> list[str]:
    rows = [["feature", "lowest", "highest"]]
    for feature, name in feature_names(model).items():
        bounds = scorer.ranges[feature]
        cells = (
            ["", ""] if bounds is None else [number_text(significant(b, _DIGITS)) for b in bounds]
        )
        rows.append([name, *cells])
    heading = f"Nearest neighbour among {len(scorer.rows)} training rows"
    return [heading, *(f"  {line}" for line in aligned(rows, "<>>")), "", *_RULE]
