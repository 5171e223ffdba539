"""A model as a search's state holds it, and the cycle that takes it up."""

import math

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import Family
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.fitter import Fitted, Fitter, imitation, regress
from evofeat.search.evo.effects.prices import Effect, Prices
from evofeat.search.run import Run

_PULL_OF_THE_DEFAULT = 2
_SURE_SIGNAL = 5.0


class Draft(msgspec.Struct, frozen=True):
    """`coefficients` holds the intercepts, then each effect's, all of shape (scores, columns)."""

    effects: tuple[Effect, ...]
    coefficients: list[Floats]
    n_parameters: float

    @staticmethod
    def of(model: Fitted) -> "Draft":
        return Draft(model.effects, model.regression.coefficients, model.regression.n_parameters)


def resumed(draft: Draft, fitter: Fitter, family: Family, n_bases: int, run: Run) -> Cycle:
    """With the nuisance parameters and the prices that suit the draft."""
    bases = [fitter.basis(effect) for effect in draft.effects]
    intercepts, *coefficients = draft.coefficients
    if [each.shape[1] for each in coefficients] != [len(basis.precision) for basis in bases]:
        # Another release's checkpoint may have counted an effect's coefficients differently.
        draft = Draft.of(fitter.fit(draft.effects, family))
        intercepts, *coefficients = draft.coefficients
    scores = intercepts + np.zeros(fitter.sample.n_rows)
    for basis, each in zip(bases, coefficients, strict=True):
        scores += each @ basis.design
    family = family.refitted(scores, draft.n_parameters)
    model = Fitted(draft.effects, regress(bases, family, draft.coefficients))
    return cycle_of(model, fitter, family, n_bases, run)


def carried(cycle: Cycle, fitter: Fitter, family: Family, n_bases: int) -> Cycle:
    """The cycle's effects, fitted to other rows."""
    model = cycle.model
    start = [model.regression.coefficients[0]]
    for effect, basis, coefficients in zip(
        model.effects, model.regression.bases, model.regression.coefficients[1:], strict=True
    ):
        contribution = coefficients @ basis.on(fitter.sample.feature(effect.formula)).design
        start.append(imitation(fitter.basis(effect), contribution))
    draft = Draft(model.effects, start, model.regression.n_parameters)
    return resumed(draft, fitter, family, n_bases, cycle.run)


def cycle_of(model: Fitted, fitter: Fitter, family: Family, n_bases: int, run: Run) -> Cycle:
    tuning = fitter.tuning
    blank = regress([], family, [family.start()[:, None]]).posterior
    posterior = model.regression.posterior
    explained = max(posterior.likelihood.log - blank.likelihood.log, 1e-9)
    n_rows = float(family.weights.sum())
    explained = 1 / (1 / explained + 1 / (tuning.most_explained_a_row * n_rows))
    scales = [effect.scale for effect in model.effects]
    typical = math.exp(np.log(scales + [tuning.typical_scale] * _PULL_OF_THE_DEFAULT).mean())
    luck = math.log(max(n_bases, 1)) * min(len(scales), 2)
    signal = np.clip((posterior.log_evidence - blank.log_evidence - luck) / _SURE_SIGNAL, 0, 1)
    prices = Prices(fitter.gate, tuning, n_bases, typical, float(explained), n_rows, float(signal))
    return Cycle(fitter, family, prices, model, run)
