"""Fitting a list of effects to a sample, and removing those that do not earn their price."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.fitting.linalg import whitener
from evofeat.fitting.newton import Posterior, Prior, fit
from evofeat.formula.formula import Formula
from evofeat.outcomes.family import Family
from evofeat.search.evo.effects.basis import Basis, Cells, Shapes
from evofeat.search.evo.effects.features import Sample
from evofeat.search.evo.effects.gate import Admitted, Gate
from evofeat.search.evo.effects.knots import quantile_knots
from evofeat.search.evo.effects.prices import Effect, shaped_columns
from evofeat.search.evo.effects.tuning import Tuning

_INTERCEPT_PRECISION = 1e-3
_FEW_ROWS, _SOME_ROWS = 500, 2000
_UNSHRUNK = 10.0


@dataclass(frozen=True)
class Regression:
    """Some bases fitted together. The first column of the design is the intercept."""

    bases: tuple[Basis, ...]
    design: Floats
    prior: Prior
    posterior: Posterior

    @cached_property
    def spans(self) -> list[slice]:
        """The columns of each basis."""
        ends = np.cumsum([1, *(basis.table.shape[1] for basis in self.bases)]).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    @property
    def coefficients(self) -> list[Floats]:
        """The intercepts, then each basis's, all of shape (scores, columns)."""
        return [self.posterior.coefficients[:, span] for span in (slice(1), *self.spans)]

    def contribution(self, position: int, rows: slice = slice(None)) -> Floats:
        span = self.spans[position]
        return self.posterior.coefficients[:, span] @ self.design[span, rows]

    @cached_property
    def worths(self) -> Floats:
        """How much evidence would be lost without each basis: the Savage-Dickey ratio."""
        worths = np.zeros(len(self.bases))
        for position, (basis, span) in enumerate(zip(self.bases, self.spans, strict=True)):
            for mean, covariance in zip(*self.posterior.marginal(span), strict=True):
                root = whitener(covariance)
                worths[position] += np.square(root @ mean).sum() / 2 - np.log(root.diagonal()).sum()
            worths[position] += len(self.posterior.coefficients) * basis.log_determinant / 2
        return worths

    @cached_property
    def cancelling(self) -> float:
        """The effects' variances over that of their total: above 1 where they offset each other."""
        if len(self.bases) < 2:
            return 1.0
        rows = slice(_FEW_ROWS)
        parts = np.array([self.contribution(at, rows) for at in range(len(self.bases))])
        return float(parts.var(axis=2).sum() / max(parts.sum(axis=0).var(axis=1).sum(), 1e-300))

    @property
    def n_parameters(self) -> float:
        """The degrees of freedom of a model with one score."""
        covariance = self.posterior.covariances[0]
        if covariance.shape != self.prior.precision.shape:
            return len(covariance)
        return len(covariance) - float(np.vdot(covariance, self.prior.precision))


def regress(
    bases: Sequence[Basis],
    family: Family,
    start: Sequence[Floats],
    free: Bools | None = None,
    tolerance: float = 0.3,
) -> Regression:
    design = np.vstack([np.ones(len(family.weights)), *(basis.design for basis in bases)])
    precision = np.zeros((len(design), len(design)))
    precision[0, 0], first = _INTERCEPT_PRECISION, 1
    for basis in bases:
        span = slice(first, first := first + len(basis.precision))
        precision[span, span] = basis.precision
    signs = np.concatenate([[0.0], *(basis.signs for basis in bases)])
    determinant = sum(basis.log_determinant for basis in bases)
    prior = Prior(precision, determinant, signs if signs.any() else None, free)
    posterior = fit(design, family, prior, np.hstack(start), tolerance)
    return Regression(tuple(bases), design, prior, posterior)


def imitation(basis: Basis, contribution: Floats) -> Floats:
    """The coefficients with which a basis comes nearest to a contribution to the first rows."""
    design = basis.design[:, : contribution.shape[1]]
    products = design @ design.T + 0.1 * basis.precision
    root = whitener(products)
    return contribution @ design.T @ root.T @ root


@dataclass(frozen=True)
class Fitted:
    effects: tuple[Effect, ...]
    regression: Regression

    @property
    def formulas(self) -> list[Formula]:
        return [effect.formula for effect in self.effects]

    @property
    def evidence(self) -> float:
        return self.regression.posterior.log_evidence


class Fitter:
    """Turns effects into bases on one sample, and remembers the latest."""

    def __init__(self, sample: Sample, gate: Gate, tuning: Tuning, n_rows: float) -> None:
        self.sample, self.gate, self.tuning = sample, gate, tuning
        self.constraints = gate.constraints
        self.may_bend = self.constraints.learner != "linear" or (
            self.constraints.operators >= {"max", "min"}
        )
        self._intervals = max(3, round(tuning.intervals_a_doubling * math.log2(max(n_rows, 1))))
        self.knots = lru_cache(None)(self._knots)
        self.admitted = lru_cache(4096)(self._admitted)
        self.shapes = lru_cache(sample.n_cached)(self._shapes)
        self.basis = lru_cache(max(4, sample.n_cached // 2))(self._basis)

    def fit(self, effects: Sequence[Effect], family: Family, near: Fitted | None = None) -> Fitted:
        """Effects that are new start as imitations of those of `near` that they replace."""
        bases = [self.basis(effect) for effect in effects]
        if near is None:
            start = [np.zeros((family.n_scores, len(basis.precision))) for basis in bases]
            return Fitted(tuple(effects), regress(bases, family, [family.start()[:, None], *start]))
        intercepts, *known = near.regression.coefficients
        gone = [
            at
            for at, formula in enumerate(near.formulas)
            if all(e.formula != formula for e in effects)
        ]
        start = [intercepts]
        for effect, basis in zip(effects, bases, strict=True):
            if effect in near.effects:
                start.append(known[near.effects.index(effect)])
                continue
            replaced, gone = (
                ([near.formulas.index(effect.formula)], gone)
                if effect.formula in near.formulas
                else (gone, [])
            )
            rows = slice(_SOME_ROWS)
            parts = [near.regression.contribution(at, rows) for at in replaced]
            nothing = np.zeros((family.n_scores, len(basis.precision)))
            start.append(imitation(basis, sum(parts)) if parts else nothing)  # type: ignore[arg-type]
        return Fitted(tuple(effects), regress(bases, family, start))

    def excess(self, formulas: Sequence[Formula]) -> bool:
        """Whether they break one of the user's limits."""
        size = sum(self.admitted(formula).written.size for formula in formulas)
        most_effects = self.constraints.max_effects or len(formulas)
        return size > self.constraints.max_size or len(formulas) > most_effects

    def is_crowded(self, formulas: Sequence[Formula]) -> bool:
        """Whether a column is in too many of the search's own formulas for anyone to follow."""
        own = [f for f in formulas if f not in self.constraints.kept and f.op != "eq"]
        uses = Counter(index for formula in own for index in shaped_columns(formula))
        return max(uses.values(), default=0) > self.tuning.most_uses

    def _admitted(self, formula: Formula) -> Admitted:
        return self.gate.directed(formula) or Admitted(formula, 0)

    def _knots(self, formula: Formula) -> tuple[float, ...]:
        feature = self.sample.feature(formula)
        if feature.n_levels:
            return ()
        values, weights = feature.distinct
        knots = quantile_knots(values, weights, self._intervals, self.tuning.tail)
        return tuple(knots.tolist()) or (0.0,)

    def _shapes(self, formula: Formula, knots: tuple[float, ...]) -> Shapes:
        cells = Cells(self.sample.feature(formula), np.array(knots))
        return Shapes(cells, self.constraints.missing_effects, self.tuning)

    def _basis(self, effect: Effect) -> Basis:
        direction = self.admitted(effect.formula).direction
        # Were the groups' intercepts shrunk, a feature could earn its place by sharing them.
        scale = _UNSHRUNK if effect.formula == self.constraints.strata else effect.scale
        return self.shapes(effect.formula, effect.knots).basis(scale, effect.bend, direction)
