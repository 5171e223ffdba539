"""Fitting and scoring logistic models over formulas, on one set of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.fitting.logistic import Posterior, Prior, Targets, fit_logistic
from evofeat.formula.evaluate import CACHE_BYTES, Evaluator
from evofeat.formula.formula import Formula
from evofeat.search.evo.conditions import Conditions
from evofeat.search.evo.scaling import Scaling, standardise
from evofeat.search.evo.space import Space
from evofeat.search.problem import Problem

SAME_FEATURE = 0.9999
"""Two features that correlate more than this are copies."""

_FLOOR_PRICE = 2.0
_ATOMS_AT_ONCE = 64


class Prices(NamedTuple):
    """In nats: of a nat of description, of a node, and of a term's every further class."""

    length: float
    node: float
    pair: float


class Draft(msgspec.Struct, frozen=True):
    """A model over standardised terms. The arrays have shape (classes, 1 + terms)."""

    terms: tuple[Formula, ...]
    active: Bools
    coefficients: Floats
    prior: Prior

    def without_idle_terms(self) -> "Draft":
        used = self.active.sum(axis=0) > 0
        if used.all():
            return self
        terms = tuple(term for term, is_used in zip(self.terms, used[1:], strict=True) if is_used)
        return Draft(terms, self.active[:, used], self.coefficients[:, used], self.prior)


@dataclass(frozen=True)
class Fitted:
    """`score` is the log evidence less the prices."""

    terms: tuple[Formula, ...]
    posterior: Posterior
    score: float

    @property
    def size(self) -> int:
        return sum(term.size for term in self.terms)

    def draft(self, **changes: Any) -> Draft:
        posterior = self.posterior
        draft = Draft(self.terms, posterior.active, posterior.coefficients, posterior.prior)
        return msgspec.structs.replace(draft, **changes)


class Workbench:
    """A term is scaled to these rows, with a `margin` on its bounds, or as `scalings` says."""

    def __init__(
        self,
        data: Floats,
        targets: Targets,
        space: Space,
        prices: Prices,
        scalings: Mapping[Formula, Scaling] | None = None,
        margin: float = 0.0,
    ) -> None:
        self.data = data
        self.margin = margin
        self._scalings = scalings or {}
        self.targets = targets
        self.space = space
        self.prices = prices
        self.evaluator = Evaluator(data, space.atoms.fills)
        self.n_rows = len(data)
        self.shares = targets.weights / targets.weights.sum()
        self._most_terms = CACHE_BYTES // (8 * self.n_rows + 1000)
        self._terms: dict[Formula, tuple[Floats, Scaling, float]] = {}
        self._conditions: dict[Formula, Conditions] = {}

    @staticmethod
    def of_labels(
        problem: Problem,
        space: Space,
        prices: Prices,
        scalings: Mapping[Formula, Scaling] | None = None,
        margin: float = 0.0,
    ) -> "Workbench":
        targets = Targets.of_labels(problem.labels, problem.n_classes, problem.weights)
        return Workbench(problem.data, targets, space, prices, scalings, margin)

    def with_probabilities(self, proba: Floats) -> "Workbench":
        targets = Targets(proba, self.targets.weights)
        return Workbench(self.data, targets, self.space, self.prices, self._scalings, self.margin)

    def fit(self, draft: Draft) -> Fitted:
        draft = draft.without_idle_terms()
        design = np.ones((1 + len(draft.terms), self.n_rows))
        price = _FLOOR_PRICE if draft.prior.floor else 0.0
        for row, term in enumerate(draft.terms, 1):
            design[row], _, term_price = self._term(term)
            price += term_price
        price += self.prices.pair * (draft.active[:, 1:].sum() - len(draft.terms))
        posterior = fit_logistic(
            design, self.targets, draft.active, draft.coefficients, draft.prior
        )
        return Fitted(draft.terms, posterior, float(posterior.log_evidence - price))

    def fresh_draft(self, terms: tuple[Formula, ...], precision: float = 1.0) -> Draft:
        """Every term in every class, with no effect yet."""
        active = self.targets.all_active(len(terms))
        coefficients = np.zeros(active.shape)
        log_shares = np.log(np.maximum(self.targets.proba @ self.shares, 1e-12))
        coefficients[:, 0] = log_shares - (log_shares.mean() if active[0, 0] else log_shares[0])
        return Draft(terms, active, coefficients, Prior(precision))

    def values(self, term: Formula) -> Floats:
        """The clipped and standardised values."""
        return self._term(term)[0]

    def scaling(self, term: Formula) -> Scaling:
        return self._term(term)[1]

    def price(self, term: Formula) -> float:
        return self._term(term)[2]

    def conditions(self, atom: Formula) -> Conditions:
        if atom not in self._conditions:
            if len(self._conditions) > self._most_terms:
                self._conditions.clear()
            self._conditions[atom] = Conditions.on(atom, self.evaluator)
        return self._conditions[atom]

    def correlation(self, first: Floats, second: Floats) -> Any:
        """Of standardised values; `first` may hold a row for each of several features."""
        norms = (np.square(first) @ self.shares) * (np.square(second) @ self.shares)
        return first @ (second * self.shares) / np.sqrt(np.maximum(norms, 1e-24))

    def standardiser(self, terms: tuple[Formula, ...]) -> Callable[[Floats], Floats]:
        """A function from other encoded rows to the terms as scaled here, shape (rows, terms)."""
        scaling = Scaling(*np.reshape([self.scaling(term) for term in terms], (-1, 4)).T)
        fills = self.space.atoms.fills
        return lambda data: scaling.applied(Evaluator(data, fills, cache_bytes=0).matrix(terms))

    @cached_property
    def atom_values(self) -> Any:
        """Every atom standardised, shape (atoms, rows), in single precision."""
        atoms = self.space.atoms.formulas
        matrix = np.empty((len(atoms), self.n_rows), dtype=np.float32)
        for start in range(0, len(atoms), _ATOMS_AT_ONCE):
            values = self.evaluator.matrix(atoms[start : start + _ATOMS_AT_ONCE]).T
            standardise(values, self.shares, self.margin)
            matrix[start : start + _ATOMS_AT_ONCE] = values
        return matrix

    def _term(self, term: Formula) -> tuple[Floats, Scaling, float]:
        entry = self._terms.get(term)
        if entry is None:
            values = self.evaluator.matrix([term]).T
            if scaling := self._scalings.get(term):
                values = scaling.applied(values)
            else:
                scaling = Scaling(*standardise(values, self.shares, self.margin)[0].tolist())
            price = self.prices.length * self.space.length(term) + self.prices.node * term.size
            if len(self._terms) > self._most_terms:
                self._terms.clear()
            entry = self._terms[term] = values[0], scaling, price
        return entry
