"""How far new rows have moved from the training rows: the population stability index."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace
from scipy.stats import chi2

from evofeat.arrays import Floats
from evofeat.model.characteristics import place_names
from evofeat.model.model import Model
from evofeat.model.population import Distribution, Population
from evofeat.outcomes.links import Log, exponential
from evofeat.rounding import significant

PREDICTION = "prediction"
MODERATE, LARGE = 0.1, 0.25
"""The customary limits in credit scoring."""

_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Shift:
    """Each band's share of the training rows and of the new, for the bands that hold any.

    An `index` up to `by_chance` is to be expected of two samples of one population (Yurdakul and
    Naranjo, "Statistical properties of the population stability index").
    """

    name: str
    bands: list[str]
    before: Floats
    after: Floats
    index: float
    by_chance: float

    @property
    def size(self) -> Literal["stable", "unclear", "moderate", "large"]:
        if self.index < MODERATE:
            return "stable"
        if self.index <= self.by_chance:
            return "unclear"
        return "moderate" if self.index < LARGE else "large"

    @property
    def is_shifted(self) -> bool:
        return self.size in ("moderate", "large")

    @property
    def largest_change(self) -> str:
        band = int(np.abs(self.after - self.before).argmax())
        return f"{self.bands[band]}: was {self.before[band]:.1%}, now {self.after[band]:.1%}"


@dataclass(frozen=True)
class Drift:
    """`features` holds the model's formulas and the columns that it reads, most shifted first."""

    new: Population
    prediction: Shift
    features: list[Shift]

    def to_dict(self) -> dict[str, float]:
        return {shift.name: shift.index for shift in (self.prediction, *self.features)}


def drift_of(model: Model, training: Population, new: Population) -> Drift:
    counts, columns = (training.n_rows, new.n_rows), model.schema.columns
    features = [
        _shift(model.text(f), _formula_bands(before), before, new.formulas[f], *counts)
        for f, before in training.formulas.items()
    ]
    for position, before in training.columns.items():
        name, bands = columns[position].name, place_names(before, columns[position].levels)
        name = f"`{name}`" if name == PREDICTION else name
        features.append(_shift(name, bands, before, new.columns[position], *counts))
    features.sort(key=lambda shift: -shift.index)
    return Drift(new, prediction_shift(model, training, new.prediction, new.n_rows), features)


def _formula_bands(distribution: Distribution) -> list[str]:
    """The last also holds the codes, and the rows outside an effect's condition."""
    return [*place_names(distribution)[:-1], "no value"]


def prediction_shift(model: Model, training: Population, new: Distribution, n_rows: int) -> Shift:
    cuts = np.array(new.cuts)
    cuts = exponential(cuts) if isinstance(model.link, Log) else cuts
    shown = replace(new, cuts=tuple(significant(cut, 3) for cut in cuts.tolist()))
    bands = place_names(shown, model.class_names)
    return _shift(PREDICTION, bands, training.prediction, new, training.n_rows, n_rows)


def _shift(
    name: str, bands: list[str], before: Distribution, after: Distribution, n: int, m: int
) -> Shift:
    """`n` and `m` are the numbers of rows. An empty band counts as half a row in the index."""
    weights = np.array([before.rows, after.rows])
    held, totals = np.flatnonzero(weights.any(axis=0)), weights.sum(axis=1, keepdims=True)
    shares = weights[:, held] / totals
    old, new = np.where(shares > 0, shares, 0.5 / np.maximum(totals, [[n], [m]]))
    by_chance = chi2.isf(_FALSE_ALARMS, max(len(held) - 1, 1)) * (1 / n + 1 / m)
    index = (new - old) @ np.log(new / old)
    return Shift(name, [bands[b] for b in held], shares[0], shares[1], float(index), by_chance)
