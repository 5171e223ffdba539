"""A fitted model as an additive scorer: in the user's units, with short numbers and intervals."""

import math

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.intervals import contrast_intervals, loosened
from evofeat.fitting.newton import Posterior
from evofeat.model.model import Solution
from evofeat.model.scorers.additive import Additive, Code, Curve, Effect, Entry, Levels
from evofeat.search.evo.effects.features import FIRST_CODE, MISSING, OTHERWISE
from evofeat.search.evo.effects.finishing import Member
from evofeat.search.evo.effects.shortening import Short
from evofeat.search.evo.effects.task import Task

_ROUNDING_A_DEVIATION = 0.04
_COARSEST_ROUNDING = 0.025


def additive_solution(member: Member, task: Task, has_intervals: bool = True) -> Solution:
    shorts, regression, family = member
    digits = decimals(member)
    refit = None
    if has_intervals:
        refit = loosened(regression.design, family, regression.prior, regression.posterior)
    intercepts = family.origin + family.unit * regression.coefficients[0][:, 0]
    effects, variances = [], []
    for position, short in enumerate(shorts):
        heights = family.unit * regression.coefficients[1 + position] @ short.basis.table.T
        rows = short.basis.cells.rows
        mean = heights @ rows / rows.sum()
        intercepts = intercepts + mean
        heights -= mean[:, None]
        variances.append(float((np.square(heights) @ rows).sum()))
        entries = _Entries(member, position, heights.round(digits) + 0.0, refit, task.evidence)
        effects.append(_effect(short, entries, task))
    order = np.argsort(-np.array(variances), kind="stable").tolist()
    features = tuple(task.fitter.admitted(shorts[at].formula).written for at in order)
    used = sorted({index for formula in features for index in formula.columns()})
    if len(intercepts) > 1:
        intercepts = intercepts - intercepts.mean()
    scorer = Additive(
        tuple((intercepts.round(digits) * family.has_intercept + 0.0).tolist()),
        tuple(Effect(feature, *effects[at]) for feature, at in enumerate(order)),
        _count(family.weights.sum() / task.evidence),
        {index: task.constraints.codes[index] for index in used if index in task.constraints.codes},
    )
    return Solution(features, scorer, task.fills(used))


def decimals(member: Member) -> int:
    """Enough that rounding is lost in the noise of one row."""
    family, curvature = member.family, member.regression.posterior.likelihood.curvature
    noise = math.sqrt(family.weights.sum() / max(curvature.sum(), 1e-300))
    step = min(_ROUNDING_A_DEVIATION * noise, _COARSEST_ROUNDING) * family.unit
    return min(-math.floor(math.log10(step)), 300)


class _Entries:
    """The entries of one effect. The reference is the point or group that holds the most rows."""

    def __init__(
        self,
        member: Member,
        position: int,
        heights: Floats,
        refit: Posterior | None,
        evidence: float,
    ) -> None:
        short = member.shorts[position]
        self._heights, self._evidence, self._cells = heights, evidence, short.basis.cells
        self._firsts, self._rows = [group[0] for group in short.groups], _group_rows(short)
        is_line = not self._cells.feature.n_levels and len(self._firsts) <= 2
        self.reference = 0 if is_line else int(np.argmax(self._rows))
        self._bounds = None
        if refit is not None:
            table, first = short.basis.table, self._firsts[self.reference]
            bounds = contrast_intervals(
                refit, member.regression.spans[position], table - table[first]
            )
            own = heights - heights[:, [first]]
            scale = 10.0 ** (decimals(member) + 1)
            low, high = (bound * member.family.unit for bound in bounds)
            # The model's own numbers are shrunk, and an interval should hold them all the same.
            self._bounds = (
                np.floor(np.minimum(low, own) * scale) / scale,
                np.ceil(np.maximum(high, own) * scale) / scale,
            )

    def of_shape(self) -> tuple[Entry, ...]:
        return tuple(map(self._entry, self._firsts, self._rows))

    def apart(self, number: int) -> Entry | None:
        cell = self._cells.n_shape + number
        return self._entry(cell, self._cells.rows[cell]) if self._cells.rows[cell] else None

    def _entry(self, cell: int, rows: float) -> Entry:
        adds, count = tuple(self._heights[:, cell].tolist()), _count(rows / self._evidence)
        if self._bounds is None or cell == self._firsts[self.reference]:
            return Entry(adds, count)
        low, high = (tuple(bound[:, cell].tolist()) for bound in self._bounds)
        return Entry(adds, count, low, high)


def _effect(short: Short, entries: _Entries, task: Task) -> tuple:
    """The fields of an `Effect` after its feature."""
    cells = short.basis.cells
    shape: Curve | Levels
    if cells.feature.n_levels:
        shape = Levels(tuple(map(tuple, short.groups)), entries.of_shape())
    else:
        shape = Curve(
            tuple(float(cells.knots[group[0]]) for group in short.groups), entries.of_shape()
        )
    has_missing = short.basis.table[cells.n_shape + MISSING].any()
    codes = [(code, entries.apart(FIRST_CODE + at)) for at, code in enumerate(cells.feature.codes)]
    return (
        shape,
        entries.reference,
        entries.apart(MISSING) if has_missing else None,
        tuple(Code(code, entry) for code, entry in codes if entry),
        entries.apart(OTHERWISE),
        len(cells.knots) == len(short.groups) == 2 and len(cells.feature.distinct[0]) == 2,
    )


def _group_rows(short: Short) -> list[float]:
    cells = short.basis.cells
    rows = cells.rows[: cells.n_shape]
    if cells.feature.n_levels:
        return [float(rows[group].sum()) for group in short.groups]
    points = cells.knots[[group[0] for group in short.groups]]
    return [float(np.interp(cells.knots, points, own) @ rows) for own in np.eye(len(points))]


def _count(rows: float) -> float:
    return float(f"{rows:.8g}")
