"""What a model pays, in nats, for the choices that made it and for the reader's time."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.gate import Gate
from evofeat.search.evo.effects.tuning import Tuning

SCALES = 0.025 * 2 ** np.arange(0, 14, 0.7)
"""The prior standard deviations that an effect may have."""


class Effect(msgspec.Struct, frozen=True, cache_hash=True):
    """A feature with the prior of its shape. `n_added` knots were chosen to fit the outcome."""

    formula: Formula
    knots: tuple[float, ...]
    scale: float
    bend: float = 0.0
    n_added: int = 0


class Prices:
    """`n_bases` counts the plain features. The model has `explained` so many nats of `n_rows`,
    and `signal`, from 0 to 1, says how surely that is more than luck.
    """

    def __init__(
        self,
        gate: Gate,
        tuning: Tuning,
        n_bases: int,
        typical_scale: float,
        explained: float,
        n_rows: float,
        signal: float,
    ) -> None:
        self.tuning, self._n_bases, self._kept = tuning, max(n_bases, 1), gate.constraints.kept
        self.typical_scale, self._explained = typical_scale, explained
        self._bonus = tuning.bonus * signal / (1 + explained / tuning.bonus_halved_at)
        self._functions, self._directed = gate.constraints.functions, gate.directed
        by_rows = min(tuning.matter_a_row * n_rows, tuning.most_matter * explained)
        self.matter = max(tuning.matter * explained, by_rows)
        """The nats that an effect must add to be worth reading."""
        bends = np.array(tuning.bend_prices)
        self.of_bends = bends + (bends > 0) * tuning.row_matter * self.matter
        self.of_reuse = tuning.reuse_price + tuning.reuse_matter * self.matter
        self.of_count = cache(self._of_count)
        self.of_formula = cache(self._of_formula)
        self.of_shape = cache(self._of_shape)

    def of_model(self, effects: Sequence[Effect]) -> float:
        return self.of_features([e.formula for e in effects]) + sum(map(self.of_shape, effects))

    def of_features(self, formulas: Sequence[Formula]) -> float:
        uses = [index for formula in formulas for index in shaped_columns(formula)]
        return (
            sum(map(self.of_count, range(1, len(formulas) + 1)))
            + sum(map(self.of_formula, formulas))
            + (len(uses) - len(set(uses))) * self.of_reuse
        )

    def of_cancelling(self, ratio: float) -> float:
        """Where the effects' variances add up to `ratio` times that of their total."""
        return self.tuning.cancel_matter * self._explained * max(ratio - self.tuning.cancelling, 0)

    def of_scales(self, scales: Floats | float) -> Floats:
        """A heavy-tailed prior round the scale of the other effects."""
        distance = np.log(scales / self.typical_scale) / self.tuning.scale_spread
        return 2 * np.log1p(distance * distance / 3)

    def _of_count(self, count: int) -> float:
        """Of the `count`-th effect. Choosing it costs as in Scott and Berger's prior."""
        tuning = self.tuning
        choice = max(math.log(max(self._n_bases - count + 1, 1) / count), tuning.least_choice_price)
        reading = self.matter * max(count / tuning.usual_effects, 1)
        reading += tuning.crowding * max(count - tuning.usual_effects, 0)
        return choice + reading - self._bonus * (count > 2)

    def _of_formula(self, formula: Formula) -> float:
        """Beyond what a plain column pays. The user's own formulas count as columns."""
        if is_base(formula) or formula in self._kept:
            return 0.0
        length = self._length(formula) - self._naming
        written = admitted.written if (admitted := self._directed(formula)) else formula
        reading = self.tuning.node_matter * self.matter * (written.size - 1)
        return self.tuning.description * length + reading

    def _of_shape(self, effect: Effect) -> float:
        bend = self.of_bends[self.tuning.bends.index(effect.bend)]
        return float(self.of_scales(effect.scale) + bend + effect.n_added * self.of_knot)

    @property
    def of_knot(self) -> float:
        return self.tuning.knot_price + self.tuning.row_matter * self.matter

    @property
    def of_row(self) -> float:
        """Of a point or a group of levels in the printed model."""
        return self.tuning.row_price + self.tuning.row_matter * self.matter

    @property
    def of_turn(self) -> float:
        return self.tuning.turn_price + self.tuning.turn_matter * self.matter

    @property
    def _naming(self) -> float:
        return math.log(max(self._n_bases, 2))

    def _length(self, formula: Formula) -> float:
        if formula.is_constant:
            return self.tuning.constant_length
        if is_base(formula) or formula in self._kept:
            return self._naming
        calls = (function.arguments(formula) for function in self._functions)
        operands = next(filter(None, calls), formula.args)
        return self.tuning.operator_length + sum(map(self._length, operands))


def is_base(formula: Formula) -> bool:
    """A column, one of its levels, whether it is missing, or an operator on dates."""
    if formula.op in DATE_OPERATORS:
        return True
    return formula.is_column or (formula.op in ("missing", "eq") and formula.size == 2)


@lru_cache(4096)
def columns_of(formula: Formula) -> frozenset[int]:
    return frozenset(formula.columns())


@lru_cache(4096)
def shaped_columns(formula: Formula) -> frozenset[int]:
    """Without the column of a condition, which only says where an effect applies."""
    has_condition = formula.op == "mul" and formula.args[1].op == "eq"
    return columns_of(formula.args[0] if has_condition else formula)
