"""Moving the constants of a centred formula to where they fit best."""

from typing import NamedTuple

import numpy as np

from evofeat.formula.formula import Formula, apply
from evofeat.rounding import roundest
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.fitter import Fitted
from evofeat.search.evo.effects.prices import Effect
from evofeat.search.evo.effects.proposals import shifted

_STEPS = (0.4, 0.2, 0.1, 0.05, 0.025)
_MOST_MOVES = 3
_LIKE_A_PARABOLA = 0.7


class Peak(NamedTuple):
    at: float
    is_dip: bool


def peaks(cycle: Cycle) -> dict[Formula, Peak]:
    """The columns whose effects are near a parabola with its vertex well within their range."""
    found, sample = {}, cycle.fitter.sample
    for position, effect in enumerate(cycle.model.effects):
        is_optional = effect.formula not in cycle.fitter.constraints.kept
        if not (effect.bend and effect.formula.is_column and is_optional):
            continue
        feature, profile = sample.feature(effect.formula), sample.profile(effect.formula)
        places = (feature.values.clip(effect.knots[0], effect.knots[-1]) - profile.median)[
            feature.is_known
        ] / (profile.spread or 1.0)
        heights = cycle.model.regression.contribution(position)[:, feature.is_known]
        heights = heights[heights.var(axis=1).argmax()]
        powers = np.vander(places.clip(-10, 10), 3)
        parabola = np.linalg.lstsq(powers, heights)[0]
        bend, slope, _ = parabola
        if (
            abs(slope) < 2 * abs(bend)
            and np.var(powers @ parabola) > _LIKE_A_PARABOLA * heights.var()
        ):
            found[effect.formula] = Peak(
                profile.median - profile.spread * slope / bend / 2, bend > 0
            )
    return found


def has_centres(cycle: Cycle, formula: Formula) -> bool:
    n_shifts = sum(map(_is_shifted, formula.walk()))
    is_own = formula not in cycle.fitter.constraints.kept
    return is_own and 0 < n_shifts == sum(part.is_constant for part in formula.walk())


def recentred(cycle: Cycle, model: Fitted, position: int) -> Fitted:
    """A pattern search on the likelihood, with the effect's curve held as it is."""
    effect, regression, sample = model.effects[position], model.regression, cycle.fitter.sample
    others = regression.posterior.scores - regression.contribution(position)
    heights = regression.coefficients[1 + position] @ regression.bases[position].table.T
    n_knots = len(effect.knots)

    def log_likelihood(formula: Formula) -> float:
        values = sample.values(formula)
        curve = [np.interp(values, effect.knots, each[:n_knots]) for each in heights]
        return cycle.family.at(
            others + np.where(np.isnan(values), heights[:, [n_knots]], curve)
        ).log

    centres = _centres(effect.formula)
    formula, best = effect.formula, log_likelihood(effect.formula)
    for step in _STEPS:
        for column in centres:
            reach = step * sample.profile(column).spread
            for way in (1, -1):
                for _ in range(_MOST_MOVES):
                    target = centres[column] + way * reach
                    moved = centres | {
                        column: roundest(target - reach / 3, target + reach / 3, target)
                    }
                    trial = _with_centres(effect.formula, moved)
                    if cycle.fitter.gate.admit(trial) is None or trial in model.formulas:
                        break
                    if (log := log_likelihood(trial)) <= best + 0.1:
                        break
                    centres, formula, best = moved, trial, log
    if formula == effect.formula:
        return model
    moved_effect = Effect(formula, effect.knots, effect.scale, effect.bend, effect.n_added)
    effects = [moved_effect if each is effect else each for each in model.effects]
    return cycle.fit(effects, model)


def _centres(formula: Formula) -> dict[Formula, float]:
    if formula.is_column:
        return {formula: 0.0}
    if _is_shifted(formula):
        return {formula.args[0]: formula.args[1].value * (1 if formula.op == "sub" else -1)}
    return {column: centre for arg in formula.args for column, centre in _centres(arg).items()}


def _with_centres(formula: Formula, centres: dict[Formula, float]) -> Formula:
    if formula.is_column or _is_shifted(formula):
        column = formula if formula.is_column else formula.args[0]
        return shifted(column, centres[column])
    return apply(formula.op, *(_with_centres(arg, centres) for arg in formula.args))


def _is_shifted(formula: Formula) -> bool:
    return (
        formula.op in ("add", "sub") and formula.args[0].is_column and formula.args[1].is_constant
    )
