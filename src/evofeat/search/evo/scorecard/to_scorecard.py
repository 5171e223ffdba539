"""A card in whole points as an additive scorer, with intervals."""

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.fitting.intervals import contrast_intervals, loosened
from evofeat.fitting.newton import Posterior
from evofeat.model.model import Solution
from evofeat.model.scorers.additive import (
    Additive,
    Code,
    Curve,
    Effect,
    Entry,
    Levels,
    Points,
    Scaling,
    Steps,
)
from evofeat.rounding import significant
from evofeat.search.evo.effects.features import FIRST_CODE, MISSING, OTHERWISE
from evofeat.search.evo.effects.task import Task
from evofeat.search.evo.scorecard.card import Card, Item, Weighed

_LEAST_SLOPE = 1e-3


def scorecard_solution(
    card: Card, weighed: Weighed, task: Task, scaling: Scaling | None
) -> Solution:
    """Under a `scaling` the points are turned round, so that more of them mean less risk."""
    points, items = weighed.points, card.items
    means = [item.rows @ each / item.rows.sum() for item, each in zip(items, points, strict=True)]
    shown = points if scaling is None else [each.max() - each for each in points]
    totals = np.zeros(len(card.family.weights), np.int64)
    for item, each in zip(items, shown, strict=True):
        totals += each[item.cells]
    seen = (int(totals.min()), int(totals.max()))
    if scaling is None:
        slope = significant(max(weighed.slope, _LEAST_SLOPE), 3)
        intercept = round(weighed.intercept + (weighed.slope - slope) * float(sum(means)), 2) + 0.0
        worth = Points(slope, seen=seen)
    else:
        worst = weighed.intercept + weighed.slope * sum(int(each.max()) for each in points)
        worth = Points(-weighed.slope, scaling.total_at(worst), scaling, seen=seen)
        intercept = scaling.log_odds_at(worth.base)
    spreads = [item.rows @ (p - m) ** 2 for item, p, m in zip(items, points, means, strict=True)]
    order = np.argsort(-np.array(spreads), kind="stable").tolist()
    refit, effects = loosened(card.design, card.family, card.prior, card.posterior), []
    for feature, at in enumerate(order):
        own = shown[at]
        reference = int(items[at].rows[: items[at].bands.count].argmax())
        bounds = _bounds(items[at], refit, card.spans[at], reference, own * worth.log_odds)
        entries = _entries(items[at], own, worth.log_odds, bounds, task.evidence)
        effects.append(_effect(feature, items[at], entries, reference))
    features = tuple(task.fitter.admitted(items[at].bands.formula).written for at in order)
    used = sorted({index for formula in features for index in formula.columns()})
    codes = {
        index: task.constraints.codes[index] for index in used if index in task.constraints.codes
    }
    rows = significant(card.family.weights.sum() / task.evidence, 8)
    return Solution(
        features, Additive((intercept,), tuple(effects), rows, codes, worth), task.fills(used)
    )


def _bounds(
    item: Item, refit: Posterior, span: slice, reference: int, heights: Floats
) -> dict[int, tuple[float, float]]:
    """By cell. Whole points are rounded and shrunk, but an interval should hold them."""
    cells = [cell for cell in item.entries if cell != reference]
    if not cells:
        return {}
    low, high = contrast_intervals(refit, span, item.table[cells] - item.table[reference])
    own = heights[cells] - heights[reference]
    lows = np.floor(np.minimum(low[0], own) * 1000) / 1000
    highs = np.ceil(np.maximum(high[0], own) * 1000) / 1000
    return dict(zip(cells, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def _entries(
    item: Item,
    points: Ints,
    log_odds: float,
    bounds: dict[int, tuple[float, float]],
    evidence: float,
) -> list[Entry]:
    return [
        Entry(
            (log_odds * each + 0.0,),
            significant(rows / evidence, 8),
            bounds.get(cell, ())[:1],
            bounds.get(cell, ())[1:],
            each,
        )
        for cell, (each, rows) in enumerate(zip(points.tolist(), item.rows.tolist(), strict=True))
    ]


def _effect(feature: int, item: Item, entries: list[Entry], reference: int) -> Effect:
    """`missing` is always stated: without it, a missing value would get the fewest points."""
    bands, apart = item.bands, entries[item.bands.count :]
    own = tuple(entries[: bands.count])
    shape: Curve | Steps | Levels
    if bands.ranks is not None:
        places = np.searchsorted(bands.cuts, bands.ranks, side="right")
        groups = (tuple(np.flatnonzero(places == at).tolist()) for at in range(bands.count))
        shape = Levels(tuple(groups), own)
    elif bands.count == 2 and _is_flag(values := item.feature.distinct[0], bands.cuts[0]):
        shape = Curve(tuple(values.tolist()), own)
    else:
        shape = Steps(tuple(bands.cuts.tolist()), own)
    codes = zip(item.feature.codes, apart[FIRST_CODE:], strict=True)
    return Effect(
        feature,
        shape,
        reference,
        apart[MISSING],
        tuple(Code(code, entry) for code, entry in codes if entry.rows),
        apart[OTHERWISE] if apart[OTHERWISE].rows else None,
        isinstance(shape, Curve),
    )


def _is_flag(values: Floats, cut: float) -> bool:
    return len(values) == 2 and values[0] < cut <= values[1]
