"""Removing the terms, and the classes of a term, that do not earn their price."""

from collections.abc import Collection

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.search.evo.workbench import Draft, Fitted, Workbench

_MOST_CAREFUL_REMOVALS = 6


def prune(
    bench: Workbench, model: Fitted, spared: Formula | None = None, rival: float = -np.inf
) -> Fitted:
    """The model without what a fit confirms to be idle, and within the size limit.

    No fit is spent on a result that is not expected to beat the score of a `rival`; the model
    then comes back as it is, perhaps over the limit.
    """
    plan = Elimination(bench, model, [] if spared is None else [spared])
    while plan.remove_idle() or plan.remove_beyond(bench.space.max_size):
        pass
    if not plan.n_removals or model.score + plan.gain < rival:
        return model
    pruned = bench.fit(plan.draft())
    if pruned.score > model.score or model.size > bench.space.max_size:
        return pruned
    return _prune_carefully(bench, model) if plan.n_removals > 1 and spared is None else model


def _prune_carefully(bench: Workbench, model: Fitted) -> Fitted:
    for _ in range(_MOST_CAREFUL_REMOVALS):
        plan = Elimination(bench, model)
        if not plan.remove_idle():
            break
        pruned = bench.fit(plan.draft())
        if pruned.score <= model.score:
            break
        model = pruned
    return model


class Elimination:
    """Removals planned on the posterior's Gaussian, which each one conditions on a zero."""

    def __init__(self, bench: Workbench, model: Fitted, spared: Collection[Formula] = ()) -> None:
        posterior = model.posterior
        self.gain = 0.0
        self.n_removals = 0
        self._model = model
        self._pair_price = bench.prices.pair
        self._covariance = posterior.covariance.copy()
        self._coefficients = posterior.coefficients[posterior.active]
        self._classes, self._terms = np.nonzero(posterior.active)
        self._alive = np.ones(len(self._terms), dtype=np.bool_)
        self._sizes = np.array([0, *(term.size for term in model.terms)])
        kept = {*spared, *bench.space.given}
        prices = [-np.inf if term in kept else bench.price(term) for term in model.terms]
        self._prices = np.array([-np.inf, *prices])

    @property
    def size(self) -> int:
        return int(self._sizes[self._counts() > 0].sum())

    def remove_idle(self) -> bool:
        """Remove one class of a term or else one term, if that is expected to raise the score."""
        of_pairs, of_terms = self._gains()
        pair, term = of_pairs.argmax(), of_terms.argmax()
        if of_pairs[pair] > 0:
            return self._remove(np.array([pair]), of_pairs[pair])
        return bool(of_terms[term] > 0) and self._remove(self._pairs_of(term), of_terms[term])

    def remove_beyond(self, max_size: int) -> bool:
        """If the size is over a limit, remove the term that is worth least for its nodes."""
        if self.size <= max_size:
            return False
        of_terms = self._gains()[1]
        term = (of_terms / np.maximum(self._sizes, 1)).argmax()
        return bool(of_terms[term] > -np.inf) and self._remove(self._pairs_of(term), of_terms[term])

    def draft(self) -> Draft:
        active = np.zeros_like(self._model.posterior.active)
        coefficients = np.zeros(active.shape)
        active[self._classes, self._terms] = self._alive
        coefficients[self._classes, self._terms] = self._coefficients
        return self._model.draft(active=active, coefficients=coefficients)

    def _counts(self) -> Floats:
        return np.bincount(self._terms, self._alive, len(self._sizes))  # type: ignore[return-value]

    def _pairs_of(self, term: np.integer) -> Ints:
        return np.flatnonzero(self._alive & (self._terms == term))

    def _gains(self) -> tuple[Floats, Floats]:
        """The expected change in score from removing each pair, and each whole term."""
        variances = np.maximum(self._covariance.diagonal(), 1e-300)
        precision = self._model.posterior.prior.precision
        wald = np.square(self._coefficients * self._alive) / variances
        of_pairs = (self._pair_price - (wald + np.log(precision * variances)) / 2) * self._alive
        counts = self._counts()
        of_terms = np.bincount(self._terms, of_pairs, len(counts)) + self._prices - self._pair_price
        of_terms[counts == 0] = -np.inf
        of_pairs[~self._alive | (counts[self._terms] < 2) | (self._terms == 0)] = -np.inf
        return of_pairs, of_terms

    def _remove(self, pairs: Ints, gain: float) -> bool:
        for pair in pairs:
            column = self._covariance[pair].copy()
            regression = column / max(column[pair], 1e-300)
            self._coefficients -= regression * self._coefficients[pair]
            self._covariance -= regression[:, None] * column
            self._alive[pair] = False
        self.gain += gain
        self.n_removals += 1
        return True
