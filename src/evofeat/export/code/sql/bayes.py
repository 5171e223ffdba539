"""Naive Bayes in SQL: the log of each class's prior and likelihoods."""

import math
from collections.abc import Sequence
from functools import cache, reduce

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.scores import MOST_OPERANDS, Scored, named_scores
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case, fn
from evofeat.formula.formula import Formula
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import LEAST_LIKELIHOOD, Bayes, Frequencies, Normal

_FARTHEST_Z = 22.0
_TAIL_SHIFT = 5.0
_TAIL_DEGREE = 20
_ROUNDER = 1.5 * 2**52


def bayes_scores(
    model: Model, bayes: Bayes, values: dict[Formula, Sql], dialect: Dialect, steps: QuerySteps
) -> Scored:
    scores = [dialect.typed(dialect.number(prior)) for prior in np.log(bayes.priors)]
    # A few features at a time, so that no step has too many columns.
    batch = max(1, MOST_OPERANDS // len(scores))
    for start in range(0, len(bayes.features), batch):
        steps.begin("likelihoods")
        added = []
        for feature, part in list(enumerate(bayes.features))[start : start + batch]:
            value = values[model.features[feature]]
            if isinstance(part, Normal):
                added.append(_normal_logs(dialect, steps, value, part))
            else:
                added.append(_level_logs(dialect, value, model.levels(feature), part))
        scores = named_scores(model, steps, list(zip(scores, *added, strict=True)))
    return Scored(scores)


def _level_logs(
    dialect: Dialect, value: Sql, levels: Sequence[str] | None, table: Frequencies
) -> list[Sql]:
    return [
        case(*zip(levels or (), map(dialect.number, logs), strict=True), on=value, otherwise=0)
        for logs in np.log(table.likelihoods).T
    ]


def _normal_logs(dialect: Dialect, steps: QuerySteps, value: Sql, normal: Normal) -> list[Sql]:
    number, half = dialect.number, normal.precision / 2
    rounded = _rounded(dialect, steps, value, normal)
    logs = []
    for mean, deviation in zip(normal.means, normal.deviations, strict=True):
        distance = fn("ABS", sql.sub(rounded, number(mean)))
        near, far = (
            steps.part("z", sql.div(shifted(distance, number(half)), number(deviation)))
            for shifted in (sql.sub, sql.add)
        )
        beyond_near, beyond_far = (_normal_tail(dialect, steps, z) for z in (near, far))
        from_near = case((sql.lt(near, 0), sql.sub(1, beyond_near)), otherwise=beyond_near)
        likelihood = fn(dialect.greatest, sql.sub(from_near, beyond_far), LEAST_LIKELIHOOD)
        logs.append(case((sql.is_null(value), 0), otherwise=fn("LN", likelihood)))
    return logs


def _rounded(dialect: Dialect, steps: QuerySteps, value: Sql, normal: Normal) -> Sql:
    """The nearest multiple of the precision, halves to even. Any number stands in for NULL."""
    # Beyond these bounds, every class has the least likelihood.
    reach = 2 * _FARTHEST_Z * max(normal.deviations) + 2 * normal.precision
    low, high = max(min(normal.means) - reach, -8e307), min(max(normal.means) + reach, 8e307)
    near = steps.part("near", dialect.clip(fn("COALESCE", value, dialect.number(0)), low, high))
    precision = dialect.typed(dialect.number(normal.precision))
    units = steps.part("units", fn("COALESCE", dialect.div(near, precision), 0))
    # Adding this constant pushes the fraction out of a double. ROUND takes halves away from 0.
    whole = sql.sub(sql.add(units, dialect.number(_ROUNDER)), dialect.number(_ROUNDER))
    whole = case((sql.lt(fn("ABS", units), 2.0**51), whole), otherwise=units)
    return steps.part("rounded", sql.mul(whole, precision))


def _normal_tail(dialect: Dialect, steps: QuerySteps, z: Sql) -> Sql:
    """The probability that a standard normal value exceeds |z|. No engine here has erfc."""
    size = steps.part("size", fn(dialect.least, fn("ABS", z), dialect.number(_FARTHEST_Z)))
    shifted = sql.add(size, _TAIL_SHIFT)
    offset, slope, coefficients = _tail_polynomial()
    u = sql.sub(dialect.number(offset), sql.div(dialect.number(slope), shifted))
    u = steps.part("u", u)
    series = reduce(lambda sum_, c: sql.add(sql.mul(sum_, u), c), map(dialect.number, coefficients))
    density = fn("EXP", sql.div(sql.mul(size, size), -2))
    return steps.part("tail", sql.div(sql.mul(density, series), shifted))


@cache
def _tail_polynomial() -> tuple[float, float, list[float]]:
    """The tail is exp(-z^2 / 2) P(u) / (z + shift), where u = offset - slope / (z + shift).

    u runs from -1 to 1. Returns the offset, the slope and P's coefficients, highest power first.
    """
    from scipy.special import erfcx  # Slow to import, and no other model needs it.

    slope = 2 / (1 / _TAIL_SHIFT - 1 / (_FARTHEST_Z + _TAIL_SHIFT))
    offset = slope / _TAIL_SHIFT - 1
    u = np.cos(np.linspace(0, math.pi, 2000))
    shifted = slope / (offset - u)
    wanted = shifted * erfcx((shifted - _TAIL_SHIFT) / math.sqrt(2)) / 2
    series = Chebyshev.fit(u, wanted, _TAIL_DEGREE, domain=(-1, 1))
    series += Chebyshev.fit(u, wanted - series(u), _TAIL_DEGREE, domain=(-1, 1))
    return offset, slope, series.convert(kind=Polynomial).coef[::-1].tolist()
