"""From the scores to the columns of the query's result."""

from typing import NamedTuple

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.scores import Scored, highest, total
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case, fn
from evofeat.export.names import plain_labels
from evofeat.model.model import Model
from evofeat.outcomes.links import LARGEST_EXPONENT, Hazards, Identity, Log, above_floor

_LOWEST_EXPONENT = -700


class Linked(NamedTuple):
    """The result's columns, named before clashes are resolved, and each row's class index."""

    columns: list[tuple[str, Sql]]
    decided: Sql = None


def linked(
    model: Model, scored: Scored, exposure: Sql, dialect: Dialect, steps: QuerySteps
) -> Linked:
    score = scored.scores[0]
    ratio = fn("EXP", dialect.clip(score, -LARGEST_EXPONENT, LARGEST_EXPONENT))
    match link := model.link:
        case None:
            return _of_classes(model, scored, dialect, steps)
        case Identity():
            return Linked([("prediction", score)])
        case Log(exposure=None):
            return Linked([("prediction", ratio)])
        case Log():
            mean = dialect.mul(steps.define("unit_mean", ratio), exposure)
            mean = case((sql.gt(exposure, 0), mean), (sql.eq(exposure, 0), dialect.number(0)))
            return Linked([("prediction", mean)])
        case Hazards():
            ratio = steps.define("hazard_ratio", ratio)
            exponents = [
                dialect.product(-h, ratio) if h else dialect.number(0)
                for _, h in model.scale.hazards
            ]
            shares = [dialect.typed(_exp_of_nonpositive(exponent)) for exponent in exponents]
            return Linked([("prediction", score), *zip(link.horizon_names, shares, strict=True)])


def _of_classes(model: Model, scored: Scored, dialect: Dialect, steps: QuerySteps) -> Linked:
    shares = scored.scores
    if not scored.are_probabilities:
        shares = _softmax(dialect, steps, shares, scored.floor)
    steps.begin("probabilities")
    names = [f"p_{name}" for name in model.class_names]
    probabilities = list(map(steps.define, names, shares))
    decided, labels = _decided(model, probabilities, dialect, steps), plain_labels(model)
    if len(set(map(type, labels))) > 1:
        labels = list(model.class_names)
    columns = [("prediction", case(*enumerate(labels), on=decided))]
    columns += zip(names, probabilities, strict=True)
    return Linked(columns + [("points", scored.points)] * (scored.points is not None), decided)


def _softmax(dialect: Dialect, steps: QuerySteps, scores: list[Sql], floor: float) -> list[Sql]:
    steps.begin("odds")
    top = steps.define("top_score", highest(dialect, scores))
    odds = []
    for score in scores:
        odds.append(steps.part("odds", _exp_of_nonpositive(sql.sub(score, top))))
    whole = steps.define("all_odds", total(steps, odds))
    shares = [sql.div(part, whole) for part in odds]
    least, span = dialect.number(floor), dialect.number(above_floor(floor, len(scores)))
    return [sql.add(least, sql.mul(span, share)) if floor else share for share in shares]


def _exp_of_nonpositive(exponent: Sql) -> Sql:
    """The exponential of what is not positive. Underflow is an error in PostgreSQL."""
    return case((sql.gt(exponent, _LOWEST_EXPONENT), fn("EXP", exponent)), otherwise=0)


def _decided(model: Model, probabilities: list[Sql], dialect: Dialect, steps: QuerySteps) -> Sql:
    """As `Model.decide`: the threshold first, then the first of the likeliest classes."""
    point, branches = model.operating_point, []
    candidates = [(probability, label) for label, probability in enumerate(probabilities)]
    if point is not None and point.threshold is not None:
        probability, label = candidates.pop(point.positive)
        branches.append((sql.ge(probability, dialect.number(point.threshold)), label))
    rivals = [probability for probability, _ in candidates]
    best = rivals[-1] if len(rivals) <= 2 else steps.define("best_p", highest(dialect, rivals))
    branches += [(sql.ge(probability, best), label) for probability, label in candidates[:-1]]
    return steps.define("class_number", case(*branches, otherwise=candidates[-1][1]))
