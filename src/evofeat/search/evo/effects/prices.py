"""What a model pays, in nats, for the choices that made it and for the reader's time."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.gate import Gate
from evofeat.search.evo.effects.tuning import Tuning

SCALES = 0.025 * 2 ** np.arange(0, 14, 0.5)
"""The prior standard deviations that an effect may have."""


class Effect(msgspec.Struct, frozen=True, cache_hash=True):
    """A feature with the prior of its shape. `n_added` knots were chosen to fit the outcome."""

    formula: Formula
    knots: tuple[float, ...]
    scale: float
    bend: float = 0.0
    n_added: int = 0


class Prices:
    """`n_bases` counts the plain features; `explained` is the model's gain over no model at all."""

    def __init__(
        self, gate: Gate, tuning: Tuning, n_bases: int, typical_scale: float, explained: float
    ) -> None:
        self._gate, self.tuning, self._n_bases = gate, tuning, max(n_bases, 1)
        self._kept = gate.constraints.kept
        self.typical_scale = typical_scale
        self.matter = tuning.matter * max(explained, 0.0)

    def of_model(self, effects: Sequence[Effect]) -> float:
        return self.of_features([e.formula for e in effects]) + sum(map(self.of_shape, effects))

    def of_features(self, formulas: Sequence[Formula]) -> float:
        uses = Counter(index for formula in formulas for index in columns_of(formula))
        reuses = sum(uses.values()) - len(uses)
        return (
            sum(map(self.of_count, range(1, len(formulas) + 1)))
            + sum(map(self.of_formula, formulas))
            + reuses * self.of_reuse
        )

    @property
    def of_reuse(self) -> float:
        return self.tuning.reuse_price * (1 + self.tuning.node_matter * self.matter)

    def of_count(self, count: int) -> float:
        """Of the `count`-th effect. The first part is Scott and Berger's prior on a selection."""
        choice = math.log(max(self._n_bases - count + 1, 1) / count)
        reading = self.matter * count / self.tuning.usual_effects
        return max(choice, self.tuning.least_choice_price) + self.tuning.effect_price + reading

    def of_formula(self, formula: Formula) -> float:
        """Beyond what a plain column pays. The user's own formulas count as columns."""
        if is_base(formula) or formula in self._kept:
            return 0.0
        length = self._length(formula) - self._naming
        reading = self.tuning.node_matter * self.matter * (formula.size - 1)
        return self.tuning.description * length + reading

    def of_shape(self, effect: Effect) -> float:
        bend = self.of_bends[self.tuning.bends.index(effect.bend)]
        return float(self.of_scales(effect.scale) + bend + effect.n_added * self.of_knot)

    def of_scales(self, scales: Floats | float) -> Floats:
        """A heavy-tailed prior round the scale of the other effects."""
        distance = np.log(scales / self.typical_scale) / self.tuning.scale_spread
        return 2 * np.log1p(distance * distance / 3)

    @property
    def of_bends(self) -> Floats:
        prices = np.array(self.tuning.bend_prices)
        return prices + (prices > 0) * self.tuning.row_matter * self.matter

    @property
    def of_knot(self) -> float:
        return self.tuning.knot_price + self.tuning.row_matter * self.matter

    @property
    def of_row(self) -> float:
        """Of a point or a group of levels in the printed model."""
        return self.tuning.row_price + self.tuning.row_matter * self.matter

    @property
    def of_turn(self) -> float:
        return self.tuning.turn_price * (1 + self.tuning.row_matter * self.matter)

    @property
    def _naming(self) -> float:
        return math.log(max(self._n_bases, 2))

    def _length(self, formula: Formula) -> float:
        if formula.is_constant:
            return self.tuning.constant_length
        if is_base(formula) or formula in self._kept:
            return self._naming
        calls = (function.arguments(formula) for function in self._gate.constraints.functions)
        operands = next(filter(None, calls), formula.args)
        return self.tuning.operator_length + sum(map(self._length, operands))


def is_base(formula: Formula) -> bool:
    """A column, one of its levels, or whether it is missing."""
    return formula.is_column or (formula.op in ("missing", "eq") and formula.size == 2)


@lru_cache(4096)
def columns_of(formula: Formula) -> frozenset[int]:
    return frozenset(formula.columns())
