"""From proposed equations to finished ones: fitted, snapped, tidied and priced."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from evofeat.formula.formula import Formula
from evofeat.search.evo.equation.formulas import to_formula
from evofeat.search.evo.equation.prices import HAS_UNIT, Prices, fitted_price
from evofeat.search.evo.equation.rows import EXACT, Fit, Rows
from evofeat.search.evo.equation.snapping import snapped
from evofeat.search.evo.equation.terms import Sum, factors_in, relaxed
from evofeat.search.evo.equation.tidy import tidy

SHORT = 14
"""An exact equation below this size is not worth another look."""

_TRIAL_TRIES = 10
_TRIES = 30
_LARGEST_POWER = 30


class Candidate(msgspec.Struct, frozen=True):
    """`length` is that of the equation and of the data given it, in nats. Shorter is better.

    `error` is the unexplained share of the variance, on the scale of that kind of `noise`.
    """

    terms: Sum
    noise: int
    error: float
    misfit: float
    length: float
    size: int
    n_fitted: int
    visits: int = 0

    @property
    def is_exact(self) -> bool:
        return self.error <= EXACT


@dataclass(frozen=True)
class Judge:
    """Fits equations to `rows`. Any term may gain a power of one of the `adjustable` inputs."""

    rows: Rows
    prices: Prices
    inputs: Sequence[Formula]
    adjustable: list[int]

    def best_of(
        self,
        proposals: Iterable[Sum],
        noises: Sequence[int],
        count: int,
        bar: float = np.inf,
        are_lean: bool = False,
    ) -> list[Candidate]:
        """Every proposal gets a short fit, and the `count` most promising are finished.

        One whose misfit is not below the `bar` has no promise. Unless they `are_lean`, many of
        their free numbers are powers that will be 0.
        """
        trials = []
        for terms in proposals:
            layout = self.rows.layout(terms, frees_coefficients=False)
            if terms and self._has_room(int(layout.free.sum())):
                fits = [self.rows.fit(layout, noise, _TRIAL_TRIES) for noise in noises]
                fit = min(fits, key=self._misfit)
                if self._misfit(fit) < bar:
                    each = fitted_price(len(self.rows), fit.error) / 2
                    each = each if are_lean else -self.prices.input / 2
                    price = self.prices.of_sum(terms, 0.0) + each * layout.free.sum()
                    trials.append((self._misfit(fit) + price, fit))
        found: list[Candidate | None] = []
        errors: list[float] = []
        for _, fit in sorted(trials, key=lambda trial: trial[0]):
            if len(errors) < count and not any(abs(fit.error / e - 1) < 1e-4 for e in errors):
                errors.append(fit.error)
                found.append(self.finish(fit.layout.terms(), fit.noise))
                if found[-1] and found[-1].is_exact and found[-1].size < SHORT:
                    break
                if len(errors) <= count // (4 if are_lean else 2):
                    found.append(self.finish(self.loosened(tidy(fit.layout.terms())), fit.noise))
        return [candidate for candidate in found if candidate]

    def freed(self, terms: Sum) -> Sum:
        """With its coefficients free again."""
        return self.rows.layout(terms).terms()

    def loosened(self, terms: Sum) -> Sum:
        """With as many powers free as the rows can bear."""
        for inputs in self.adjustable, []:
            loose = relaxed(terms, inputs)
            if 3 * self.rows.layout(loose).free.sum() <= len(self.rows):
                return loose
        return terms

    def finish(self, terms: Sum, noise: int) -> Candidate | None:
        """None if the equation is undefined on some row, or has too many numbers for the rows."""
        fit = self._fit(terms, noise, False)
        if (likeliest := self.rows.likeliest_noise(fit.values)) != noise:
            fit = self._fit(fit.layout.terms(), likeliest, False)
        # Tidying changes the coefficients, so they are snapped after it.
        for coefficients in False, True:
            if not np.isfinite(fit.error):
                return None
            fit = snapped(fit, self.rows, self.prices, coefficients)
            terms = tidy(fit.layout.terms())
            if not terms:
                return None
            fit = self._fit(terms, fit.noise, not coefficients)
        return self.priced(fit)

    def priced(self, fit: Fit) -> Candidate | None:
        terms, n_free = fit.layout.terms(), int(fit.layout.free.sum())
        if not (np.isfinite(fit.error) and np.isfinite(fit.layout.numbers).all()):
            return None
        if not self._has_room(n_free) or any(
            abs(f.power) > _LARGEST_POWER for f in factors_in(terms)
        ):
            return None
        price = self.prices.of_sum(terms, fitted_price(len(self.rows), fit.error))
        price += HAS_UNIT * sum(self.prices.have_units(terms))
        misfit = self._misfit(fit)
        size = to_formula(terms, self.inputs).size
        return Candidate(terms, fit.noise, fit.error, misfit, misfit + price, size, n_free)

    def _fit(self, terms: Sum, noise: int, frees_coefficients: bool = True) -> Fit:
        return self.rows.fit(self.rows.layout(terms, frees_coefficients), noise, _TRIES)

    def _has_room(self, n_free: int) -> bool:
        return n_free <= max(1, len(self.rows) * 2 // 3)

    def _misfit(self, fit: Fit) -> float:
        return self.rows.misfit(fit.error, fit.noise)
