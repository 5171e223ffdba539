"""The family of each name."""

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.outcomes.binomial import Binomial
from evofeat.outcomes.cox import Cox
from evofeat.outcomes.family import Family
from evofeat.outcomes.gamma import Gamma
from evofeat.outcomes.gaussian import Gaussian
from evofeat.outcomes.multinomial import Multinomial
from evofeat.outcomes.poisson import Poisson

_AMOUNTS = {Gaussian.name: Gaussian.of, Gamma.name: Gamma.of}


def of_shares(shares: Floats, weights: Floats) -> Family:
    """For each row's share in each class, shape (classes, rows)."""
    return Binomial(shares[1], weights) if len(shares) == 2 else Multinomial(shares, weights)


def of_labels(labels: Ints, n_classes: int, weights: Floats) -> Family:
    return of_shares((np.arange(n_classes)[:, None] == labels) * 1.0, weights)


def of_values(
    name: str, values: Floats, events: Ints, offset: Floats | None, weights: Floats
) -> Family:
    """With the nuisance parameters of a model without effects."""
    if name == Cox.name:
        return Cox(values, events > 0, weights)
    family: Family
    if name == Poisson.name:
        family = Poisson(values, weights, offset=0.0 if offset is None else offset)
        level = family.start()
    else:
        family = _AMOUNTS[name](values, weights)
        # These are centred on the median, which wild rows do not move.
        level = np.zeros(1)
    for _ in range(2):
        family = family.refitted(np.full((1, len(values)), level), 1)
        level = family.start()
    return family
