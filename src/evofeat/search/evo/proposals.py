"""Proposing many formulas at once. Only those that pass a screen are ever built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, constant
from evofeat.formula.simplify import simplify
from evofeat.rounding import short_between
from evofeat.search.evo.space import CONSTANT_LENGTH, OPERATOR_LENGTH, Space
from evofeat.search.evo.templates import B, C, D, Template

EDGE = 0.02
"""Constants stay this share of the rows away from either end, so that a term has support."""

_BATCH_VALUES = 100_000
_QUANTILE_ROWS = 2048


@dataclass(frozen=True)
class Batch:
    """`values` has shape (proposals, rows), and is the receiver's to overwrite."""

    values: Floats
    lengths: Floats
    sizes: Ints
    formula: Callable[[int], Formula]


def batch_of(formulas: Sequence[Formula], evaluator: Evaluator, space: Space) -> Batch:
    return Batch(
        evaluator.matrix(formulas).T,
        np.array([space.length(formula) for formula in formulas]),
        np.array([formula.size for formula in formulas]),
        formulas.__getitem__,
    )


class Parents:
    """The formulas that proposals are built from, each drawn in proportion to its appeal."""

    def __init__(self, appeal: dict[Formula, float], evaluator: Evaluator, space: Space) -> None:
        self._space = space
        self._formulas = list(appeal)
        self._known = batch_of(self._formulas, evaluator, space)
        # A threshold on such a formula is better set on its operand.
        self._is_rescaled = np.array([f.op in ("log", "sqrt") for f in self._formulas])
        self._chances = np.cumsum(list(appeal.values()))
        values = self._known.values
        self._ordered = np.sort(values[:, :: 1 + values.shape[1] // _QUANTILE_ROWS], axis=1)
        is_last_of_its_value = np.ones(self._ordered.shape, np.bool_)
        is_last_of_its_value[:, :-1] = self._ordered[:, :-1] < self._ordered[:, 1:]
        self._distinct_ranks = np.nonzero(is_last_of_its_value)[1]
        self._n_distinct = is_last_of_its_value.sum(axis=1)
        self._first_distinct = np.cumsum(self._n_distinct) - self._n_distinct

    def propose(
        self, count: int, pairs: Sequence[tuple[Formula, Formula]], rng: np.random.Generator
    ) -> Iterator[Callable[[], Batch]]:
        """About `count` random proposals, and the `pairs` of parents in every shape for two.

        Each batch is evaluated when it is called, on any thread.
        """
        position = {formula: index for index, formula in enumerate(self._formulas)}
        paired = np.array([(position[a], position[b]) for a, b in pairs], np.int64).reshape(-1, 2).T
        total = sum(template.share for template in self._space.templates)
        for template in self._space.templates:
            drawn = int(count * template.share / total + rng.random())
            parents = np.searchsorted(self._chances, rng.random((2, drawn)) * self._chances[-1])
            quantiles = rng.uniform(EDGE, 1 - EDGE, (2, drawn))
            if B in template.slots and pairs:
                parents = np.hstack([parents, rng.permuted(paired, axis=0)])
                quantiles = np.hstack([quantiles, rng.uniform(0.35, 0.65, paired.shape)])
            yield from self._batches(template, parents, quantiles)

    def _batches(
        self, template: Template, parents: Ints, quantiles: Floats
    ) -> Iterator[Callable[[], Batch]]:
        """`parents` fill the slots `a` and `b`, and their values at `quantiles` `c` and `d`."""
        n_parents = 1 + (B in template.slots)
        n_constants = (C in template.slots) + (D in template.slots)
        n_operators = len(template.operators)
        sizes = self._known.sizes[parents[:n_parents]].sum(axis=0) + n_operators
        lengths = self._known.lengths[parents[:n_parents]].sum(axis=0)
        lengths += n_operators * OPERATOR_LENGTH + n_constants * CONSTANT_LENGTH
        wanted = sizes <= self._space.largest_formula
        wanted &= template.suits(*(self._n_distinct[parents] <= 2))
        if template.shape.op == "gt":
            wanted &= ~self._is_rescaled[parents[0]]
        if template.shape.op in ("log", "sqrt"):
            # On negative values these only exploit their protection.
            wanted &= self._ordered[parents[0], 0] >= 0
        if n_parents == 2:
            wanted &= parents[0] != parents[1]
        chosen = np.flatnonzero(wanted)
        ranks = self._ranks(parents, quantiles)
        step = max(8, _BATCH_VALUES // self._known.values.shape[1])
        for start in range(0, len(chosen), step):
            part = chosen[start : start + step]
            choices = parents[:, part], ranks[:, part]
            yield partial(self._batch, template, *choices, lengths[part], sizes[part])

    def _ranks(self, parents: Ints, quantiles: Floats) -> Ints:
        """Every other quantile is among distinct values, to reach a mostly zero column's tail."""
        ranks = (quantiles * self._ordered.shape[1]).astype(np.int64)
        among = (quantiles * (self._n_distinct[parents] - 1)).astype(np.int64)
        ranks[:, ::2] = self._distinct_ranks[self._first_distinct[parents] + among][:, ::2]
        return ranks

    def _batch(
        self, template: Template, parents: Ints, ranks: Ints, lengths: Floats, sizes: Ints
    ) -> Batch:
        first = self._known.values[parents[0]]
        second = self._known.values[parents[1]] if B in template.slots else None
        with np.errstate(all="ignore"):
            values = template.values([first, second, *self._ordered[parents, ranks][:, :, None]])
        return Batch(values, lengths, sizes, partial(self._build, template, parents, ranks))

    def _build(self, template: Template, parents: Ints, ranks: Ints, which: int) -> Formula:
        slots = [self._formulas[parent] for parent in parents[:, which]]
        for side, slot in enumerate((C, D)):
            if slot in template.slots:
                ordered = self._ordered[parents[side, which]]
                slots.append(constant(short_quantile(ordered, ranks[side, which])))
        return simplify(template.build(slots))


def short_quantile(ordered: Floats, rank: int) -> float:
    """A number with few digits that parts the sorted values nearly where the one at `rank` does."""
    value = float(ordered[rank])
    first, beyond = int(ordered.searchsorted(value)), int(ordered.searchsorted(value, "right"))
    reach = min(len(ordered) // 200, 3) if beyond - first == 1 else 0
    nearby = short_between(value, float(ordered[min(beyond + reach, len(ordered) - 1)]))
    return min(value, nearby, key=lambda number: len(repr(number).removesuffix(".0")))
