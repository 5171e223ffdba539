"""What a scorer hands to the rest of the query, and sums and maxima of any length."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, fn
from evofeat.model.model import Model

# Engines limit how deep an expression goes, and how many arguments a function takes.
MOST_OPERANDS = 100


class Scored(NamedTuple):
    """A score for each class, or the only one. A tree's `are_probabilities` already.

    `floor` is that of the softmax, and `points` a scorecard's total. `parts` has what each feature
    adds to each score, centred, by the feature's text and in order of importance; None is 0.
    """

    scores: list[Sql]
    are_probabilities: bool = False
    floor: float = 0.0
    points: Sql = None
    parts: Mapping[str, list[Sql]] = {}


def total(steps: QuerySteps, parts: Sequence[Sql]) -> Sql:
    """Added in order, as the library adds them, so that ties come out alike."""
    while len(parts) > MOST_OPERANDS:
        subtotal = steps.part("subtotal", reduce(sql.add, parts[:MOST_OPERANDS]))
        parts = [subtotal, *parts[MOST_OPERANDS:]]
    return reduce(sql.add, parts)


def highest(dialect: Dialect, values: Sequence[Sql]) -> Sql:
    while len(values) > 1:
        values = [fn(dialect.greatest, *values[:MOST_OPERANDS]), *values[MOST_OPERANDS:]]
    return values[0]


def named_scores(model: Model, steps: QuerySteps, parts: Sequence[Sequence[Sql]]) -> list[Sql]:
    by_class = zip(model.class_names or ["all"], parts, strict=True)
    return [steps.define(f"score_{name}", total(steps, terms)) for name, terms in by_class]
