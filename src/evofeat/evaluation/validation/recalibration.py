"""Adapting a model to a new population: the same effects, with a new intercept and slope."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs
from scipy.special import expit, logit

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.estimators.survival import baseline_hazard, hazards_of
from evofeat.evaluation.rows import Part, Rows
from evofeat.model.model import Model
from evofeat.model.population import Recalibration
from evofeat.outcomes.binomial import Binomial
from evofeat.outcomes.calibration import Line, least_squares_line, likeliest_line, softmax_line
from evofeat.outcomes.cox import Cox
from evofeat.outcomes.gamma import Gamma
from evofeat.outcomes.intervals import residual_quantiles
from evofeat.outcomes.links import Link
from evofeat.outcomes.poisson import Poisson
from evofeat.rounding import shortest_near, significant
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

_LEAST_ROWS = 10
_STEEPEST = 100.0
_DIGITS_OF_A_SLOPE = 3

Fit = Callable[[float | None], tuple[Floats, float]]
"""From a slope to keep, or None, to the intercepts and the slope."""


@dataclass(frozen=True)
class Recalibrated:
    """Each new score is its one of the `intercepts`, plus `slope` times the old score."""

    model: Model
    intercepts: Floats
    slope: float
    notes: list[str]


def check_recalibrates(model: Model) -> None:
    if not model.scorer.can_rescale:
        raise EvofeatError(
            "Only a sum has an intercept and a slope to change: an additive, scorecard or linear "
            "model. Fit this one again on the new rows."
        )


def recalibrated(model: Model, rows: Rows, keeps_slope: bool = False) -> Recalibrated:
    """A model without effects has no slope, and survival has a baseline for an intercept."""
    check_recalibrates(model)
    target, weights = rows.target, Part.whole(rows).weights
    scores = model.solution.scores(model.encode(as_frame(rows.X)))
    _check_rows(model, target)
    fit = _class_fit(model, target, scores, weights) if model.link is None else None
    fit = fit or _link_fit(model, target, scores[:, 0], weights)
    slope = 1.0 if keeps_slope or not model.scorer.used_features() else _checked(fit(None)[1])
    if not np.isfinite(intercepts := fit(slope)[0]).all():
        raise EvofeatError("No intercept fits these rows: the model's scores for them are extreme.")
    # The numbers stay short: a log moves by 0.00005, and an amount by that share of its spread.
    unit = float(np.std(getattr(target, "values", 1))) if model.scale.measure == "difference" else 1
    intercepts = np.array([shortest_near(value, 5e-5 * unit) for value in intercepts.tolist()])
    scorer = model.scorer.rescaled(slope, intercepts.tolist())
    link, notes = model.link, list[str]()
    if link is not None:
        link, notes = _link(model, target, intercepts[0] + slope * scores[:, 0], weights)
    before = model.recalibration.slope if model.recalibration else 1.0
    adapted = replace(
        model,
        solution=replace(model.solution, scorer=scorer),
        link=link,
        population=_population(model, intercepts, slope),
        recalibration=Recalibration(significant(before * slope, 12), len(weights)),
    )
    return Recalibrated(adapted, intercepts, slope, notes)


def _check_rows(model: Model, target: Any) -> None:
    if len(target.strata) < _LEAST_ROWS:
        raise EvofeatError(
            f"Recalibration needs at least {_LEAST_ROWS} rows, and far more to be good."
        )
    if model.link is None:
        n_classes, counts = len(model.classes), np.bincount(target.labels, None, len(model.classes))
        if len(counts) > n_classes:
            unknown = target.classes.tolist()[n_classes]
            raise EvofeatError(
                f"The model has no class {unknown!r}. Leave its rows out, or fit again."
            )
        if not counts.all():
            absent = model.classes.tolist()[counts.argmin()]
            raise EvofeatError(f"No row has the class {absent!r}. Give rows of every class.")
    elif target.is_constant:
        raise EvofeatError("These rows hold no event, or all have one outcome. Give more rows.")
    elif getattr(model.link, "family", None) == Gamma.name and (target.values <= 0).any():
        raise EvofeatError(
            f"The model is of an amount above 0, but {(target.values <= 0).sum():,} of the rows "
            "have none. Leave them out, or fit again."
        )


def _checked(slope: float) -> float:
    remedy = "Give more rows, or change only the intercept with --keep-slope."
    if not abs(slope) < _STEEPEST:
        raise EvofeatError(
            "These rows settle no slope: the model gives them all one score, or parts their "
            f"outcomes perfectly. {remedy}"
        )
    if slope < 1 / _STEEPEST:
        raise EvofeatError(
            f"The model does not rank these rows: its slope on them is {slope:.3g}, which would "
            "erase or reverse every effect. Check the columns and the target, or fit again."
        )
    return significant(slope, _DIGITS_OF_A_SLOPE)


def _class_fit(model: Model, target: Any, scores: Floats, weights: Floats) -> Fit:
    floor, n_scores = model.scorer.least_probability(), scores.shape[1]
    if len(model.classes) > 2 or floor:

        def line(slope: float | None) -> tuple[Floats, float]:
            return softmax_line(target.labels, scores, weights, floor, slope)

        return line
    family = Binomial(target.labels * 1.0, weights)
    log_odds = scores[:, 0] if n_scores == 1 else scores[:, 1] - scores[:, 0]
    return lambda slope: _parts(likeliest_line(family, log_odds, slope), n_scores)


def _link_fit(model: Model, target: Any, scores: Floats, weights: Floats) -> Fit:
    family: Any = getattr(model.link, "family", Cox.name)
    if family == Cox.name:
        family = Cox(target.times, target.events, weights)
    elif family in (Poisson.name, Gamma.name):  # Poisson's fit makes the totals agree.
        offset = 0.0 if target.exposure is None else np.log(target.exposure)
        family = Poisson(target.values, weights, offset=offset)
    else:
        return lambda slope: _parts(least_squares_line(target.values, scores, weights, slope))
    return lambda slope: _parts(likeliest_line(family, scores, slope))


def _parts(line: Line, n_scores: int = 1) -> tuple[Floats, float]:
    """Of two scores, the second takes the intercept."""
    return np.array([0.0, line.intercept][-n_scores:]), line.slope


def _link(model: Model, target: Any, scores: Floats, weights: Floats) -> tuple[Link, list[str]]:
    """With the baseline hazard, or the spread of the errors, of the new rows."""
    link: Any = model.link
    if target.task == "survival":
        return _hazards(model, target, scores, weights)
    observed, predicted = target.values, link.outputs(scores, target.exposure)["prediction"]
    variance = {Poisson.name: predicted, Gamma.name: predicted**2}.get(link.family, 1.0)
    dispersion = np.average((observed - predicted) ** 2 / variance, weights=weights)
    dispersion = float(dispersion) * len(scores) / (len(scores) - 2)
    if link.family == Poisson.name:
        return structs.replace(link, dispersion=max(dispersion, 1.0)), []
    errors = (np.log(observed) if link.family == Gamma.name else observed) - scores
    residuals = residual_quantiles(errors, weights / weights.mean(), 2)
    return structs.replace(link, dispersion=dispersion, residuals=residuals), []


def _hazards(model: Model, target: Any, scores: Floats, weights: Floats) -> tuple[Link, list[str]]:
    old, longest = hazards_of(model), target.times.max()
    kept = tuple(horizon for horizon in old.horizons if horizon <= longest)
    fault = f"No row was followed beyond time {longest:g}"
    if old.horizons and not kept:
        raise EvofeatError(f"{fault}, and the model's first horizon is {old.horizons[0]:g}.")
    nothing = np.empty((len(scores), 0))
    problem = Problem(nothing, np.empty(0, int), target.events * 1, 2, weights, None, target.times)
    new = baseline_hazard(problem, scores, kept)
    lost = ", ".join(f"{horizon:g}" for horizon in old.horizons[len(kept) :])
    notes = [f"{fault}, so the model no longer gives the risk by {lost}."] * bool(lost)
    return structs.replace(old, times=new.times, cumulative=new.cumulative, horizons=kept), notes


def _population(model: Model, intercepts: Floats, slope: float) -> Any:
    """The training rows, with their predictions as the new model would give them."""
    if (training := model.population) is None:
        return None
    cuts, shift = np.array(training.prediction.cuts), intercepts[-1]
    if model.link is None and len(model.classes) == 2:
        floor = model.scorer.least_probability()
        log_odds = logit(((cuts - floor) / (1 - 2 * floor)).clip(0, 1))
        cuts = floor + (1 - 2 * floor) * expit(shift + slope * log_odds)
    else:
        cuts = shift + slope * cuts
    prediction = structs.replace(training.prediction, cuts=tuple(cuts.tolist()))
    return structs.replace(training, prediction=prediction)
