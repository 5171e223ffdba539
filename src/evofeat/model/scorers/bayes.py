"""The fitted Naive Bayes classifier."""

from collections.abc import Sequence

import msgspec
import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.model.scorers.base import Columns, Context, Scorer, contributions, require
from evofeat.model.view import Bells, Likelihoods
from evofeat.outcomes.links import softmax

LEAST_LIKELIHOOD = 1e-75
"""No single feature can rule a class out."""


class Normal(msgspec.Struct, frozen=True, tag="normal", tag_field="kind"):
    """A numeric feature: a normal distribution for each class. Shapes are (classes,).

    A value is first rounded to a multiple of `precision`, halves to even. Its likelihood is the
    probability within `precision` / 2 of that multiple, and at least `LEAST_LIKELIHOOD`.
    """

    precision: float
    means: tuple[float, ...]
    deviations: tuple[float, ...]

    def log_likelihoods(self, known: Floats) -> Floats:
        """Shape (rows, classes)."""
        from scipy.special import ndtr  # Slow to import, and no other scorer needs it.

        with np.errstate(over="ignore", under="ignore"):
            rounded = np.rint(known / self.precision) * self.precision
            # Mirrored into the lower tail, where the difference below keeps its digits.
            offsets = -np.abs(rounded[:, None] - self.means)
            upper = ndtr((offsets + self.precision / 2) / self.deviations)
            lower = ndtr((offsets - self.precision / 2) / self.deviations)
        return np.log(np.maximum(upper - lower, LEAST_LIKELIHOOD))

    def view(self, levels: Sequence[str]) -> Bells:
        return Bells(self.precision, self.means, self.deviations)

    def count_numbers(self) -> int:
        return 1 + len(self.means) + len(self.deviations)

    def check(self, n_levels: int, n_classes: int) -> None:
        require(n_levels == 0, "a categorical feature has a normal distribution")
        complete = len(self.means) == len(self.deviations) == n_classes
        require(complete, "a distribution does not match the classes")
        require(min(self.precision, *self.deviations) > 0, "a distribution has no width")


class Frequencies(msgspec.Struct, frozen=True, tag="frequencies", tag_field="kind"):
    """A categorical feature: `likelihoods[level][class]` is P(level | class)."""

    likelihoods: tuple[tuple[float, ...], ...]

    def log_likelihoods(self, known: Floats) -> Floats:
        """Shape (rows, classes)."""
        return np.log(self.likelihoods)[known.astype(np.int64)]

    def view(self, levels: Sequence[str]) -> dict[str, tuple[float, ...]]:
        return dict(zip(levels, self.likelihoods, strict=True))

    def count_numbers(self) -> int:
        return sum(len(level) for level in self.likelihoods)

    def check(self, n_levels: int, n_classes: int) -> None:
        require(0 < n_levels == len(self.likelihoods), "a table does not match its levels")
        valid = all(_are_probabilities(level, n_classes) for level in self.likelihoods)
        require(valid, "a level's probabilities are not valid")


class Bayes(Scorer, frozen=True, tag="bayes"):
    """A class's score is the log of its prior plus each feature's log-likelihood.

    A missing value adds nothing. The probabilities are the softmax of the scores.
    """

    priors: tuple[float, ...]
    features: tuple[Normal | Frequencies, ...]

    def predict_proba(self, values: Floats) -> Floats:
        scores = np.tile(np.log(self.priors), (len(values), 1))
        for feature in range(len(self.features)):
            scores += self.log_likelihoods(values, feature)
        return softmax(scores)

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        terms = ((f, self.log_likelihoods(values, f)) for f in self.used_features())
        return contributions(model, np.log(self.priors), terms, self.predict_proba(values), decided)

    def view(self, model: Context) -> Likelihoods:
        parts = {f: part.view(model.levels(f) or ()) for f, part in enumerate(self.features)}
        return Likelihoods(self.priors, parts, LEAST_LIKELIHOOD)

    def log_likelihoods(self, values: Floats, feature: int) -> Floats:
        """What one feature adds to each score, shape (rows, classes)."""
        known = ~np.isnan(values[:, feature])
        parts = np.zeros((len(values), len(self.priors)))
        parts[known] = self.features[feature].log_likelihoods(values[known, feature])
        return parts

    def used_features(self) -> list[int]:
        return list(range(len(self.features)))

    def count_numbers(self) -> int:
        return len(self.priors) + sum(feature.count_numbers() for feature in self.features)

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        require(_are_probabilities(self.priors, n_classes), "the priors are not valid")
        require(len(self.features) == len(n_levels), "the distributions do not match the features")
        for feature, levels in zip(self.features, n_levels, strict=True):
            feature.check(levels, n_classes)


def _are_probabilities(values: Sequence[float], length: int) -> bool:
    return len(values) == length and all(0 < value <= 1 for value in values)
