"""A weighted sum of features."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.model.scorers.base import Columns, Context, Scorer, contributions, require
from evofeat.model.view import Addend, Sums
from evofeat.outcomes.links import above_floor, softmax
from evofeat.rounding import scaled

LARGEST_CONTRIBUTION = 1e290
"""No term adds more than this to a score, so that sums and differences of scores are finite."""


class Term(msgspec.Struct, frozen=True, omit_defaults=True):
    """A feature, held between `lower` and `upper` where given, and its weight in each score.

    `mean` is that of the held value over the training rows. Files of version 1 lack it.
    """

    feature: int
    coefficients: tuple[float, ...]
    lower: float | None = None
    upper: float | None = None
    mean: float | None = None

    def bounds(self) -> tuple[float, float]:
        """The clipping in force: the term's own, and beyond it the guard against overflow."""
        guard = LARGEST_CONTRIBUTION / max(1.0, *map(abs, self.coefficients))
        return (
            -guard if self.lower is None else max(self.lower, -guard),
            guard if self.upper is None else min(self.upper, guard),
        )

    def clipped(self, values: Floats) -> Floats:
        return np.clip(values[:, self.feature], *self.bounds())


class Linear(Scorer, frozen=True, tag="linear"):
    """A score for each class, or one for an outcome without classes.

    Terms are in order of importance, and their features are never missing. With two classes, one's
    score is 0, so that the other's is the log odds. `floor` allows for wrong labels: each class
    gets that much probability, and the softmax shares out the rest.
    """

    intercepts: tuple[float, ...]
    terms: tuple[Term, ...]
    floor: float = 0.0

    is_sum: ClassVar[bool] = True
    can_rescale: ClassVar[bool] = True

    @property
    def log_odds_class(self) -> int | None:
        """The class whose score is the log odds, if there are two and the other's score is 0."""
        if len(self.intercepts) != 2:
            return None
        return 1 if self.is_blank(0) else 0 if self.is_blank(1) else None

    def is_blank(self, label: int) -> bool:
        return not self.intercepts[label] and not any(t.coefficients[label] for t in self.terms)

    def speaking_of(self, label: int) -> "Linear":
        if self.log_odds_class != 1 - label:
            return self
        terms = tuple(replace(t, coefficients=_mirrored(t.coefficients)) for t in self.terms)
        return Linear(_mirrored(self.intercepts), terms, self.floor)

    @np.errstate(under="ignore")
    def scores(self, values: Floats) -> Floats:
        """Shape (rows, classes). Summed term by term, so that no BLAS changes the result."""
        scores = np.empty((len(values), len(self.intercepts)), order="F")
        scores[:] = self.intercepts
        for term in self.terms:
            clipped = term.clipped(values)
            for label, coefficient in enumerate(term.coefficients):
                if coefficient:
                    scores[:, label] += coefficient * clipped
        return scores

    def least_probability(self) -> float:
        return self.floor

    def predict_proba(self, values: Floats) -> Floats:
        return softmax(self.scores(values), self.floor)

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        start = np.array(self.intercepts, dtype=np.float64)
        start += sum(np.multiply(term.mean or 0.0, term.coefficients) for term in self.terms)
        terms = (
            (term.feature, np.outer(term.clipped(values) - (term.mean or 0.0), term.coefficients))
            for term in self.terms
        )
        return contributions(model, start, terms, self.scores(values), decided)

    def centred(self, values_of: Callable[[int], Floats], weights: Floats) -> "Linear":
        def with_mean(term: Term) -> Term:
            mean = np.sum(np.clip(values_of(term.feature), *term.bounds()) * shares)
            return replace(term, mean=float(mean))

        shares = weights / weights.sum()
        return replace(self, terms=tuple(with_mean(t) if t.mean is None else t for t in self.terms))

    def why_no_reasons(self) -> str | None:
        if all(term.mean is not None for term in self.terms):
            return None
        return "Reasons are measured from training means, which this model lacks. Fit it again."

    def view(self, model: Context) -> Sums:
        terms = [Addend(t.feature, t.coefficients, t.lower, t.upper) for t in self.terms]
        span = above_floor(self.floor, len(self.intercepts))
        subject = self.log_odds_class if len(self.intercepts) > 1 else 0
        return Sums(self.intercepts, terms, subject, self.floor, span)

    def strongest_first(self) -> list[int]:
        return list(dict.fromkeys(term.feature for term in self.terms))

    def used_features(self) -> list[int]:
        return sorted({term.feature for term in self.terms})

    def count_numbers(self) -> int:
        coefficients = [c for term in self.terms for c in term.coefficients]
        weights = [self.floor, *self.intercepts, *coefficients]
        bounds = [bound for term in self.terms for bound in (term.lower, term.upper)]
        return sum(weight != 0 for weight in weights) + sum(b is not None for b in bounds)

    def rescaled(self, slope: float, shifts: Sequence[float]) -> "Linear":
        starts = np.add(shifts, np.multiply(slope, self.intercepts))
        if (subject := self.log_odds_class) is not None:
            starts -= starts[1 - subject]
        terms = tuple(replace(t, coefficients=scaled(t.coefficients, slope)) for t in self.terms)
        return Linear(scaled(starts, 1), terms, self.floor)

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        n_scores = n_classes or 1
        require(len(self.intercepts) == n_scores, "the intercepts do not match the classes")
        require(max(map(abs, self.intercepts)) <= LARGEST_CONTRIBUTION, "an intercept is too large")
        require(0 <= self.floor <= (n_classes and 1 / n_classes), "the floor is not valid")
        for term in self.terms:
            require(0 <= term.feature < len(n_levels), "a term names an unknown feature")
            require(n_levels[term.feature] == 0, "a term is a categorical column")
            require(len(term.coefficients) == n_scores, "a term does not match the classes")
            lower, upper = term.bounds()
            require(lower <= upper, "a term's bounds are crossed")
            centre = abs(term.mean or 0) * max(1.0, *map(abs, term.coefficients))
            require(centre <= 2 * LARGEST_CONTRIBUTION, "a term's mean is too large")

    def check_formulas(
        self, features: Sequence[Formula], fills: Mapping[int, float], n_levels: Sequence[int]
    ) -> None:
        filled = all(f.index in fills for f in self.formulas(features) if f.is_column)
        require(filled, "a term's column has no value for its gaps")


def _mirrored(weights: tuple[float, ...]) -> tuple[float, ...]:
    return 0.0 - weights[1], 0.0 - weights[0]
