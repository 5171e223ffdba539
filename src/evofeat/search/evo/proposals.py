"""Proposing many formulas at once. Only those that pass a screen are ever built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.formula.formula import Formula, constant
from evofeat.formula.simplify import simplify
from evofeat.rounding import short_between
from evofeat.search.evo.space import CONSTANT_LENGTH, OPERATOR_LENGTH, Rows, Space
from evofeat.search.evo.templates import RESCALINGS, B, C, D, Template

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


def batch_of(formulas: Sequence[Formula], evaluator: Rows, space: Space) -> Batch:
    return Batch(
        evaluator.matrix(formulas).T,
        np.array([space.length(formula) for formula in formulas]),
        np.array([formula.size for formula in formulas]),
        formulas.__getitem__,
    )


class Parents:
    """The formulas that proposals are built from, each drawn in proportion to its appeal."""

    def __init__(self, appeal: dict[Formula, float], evaluator: Rows, space: Space) -> None:
        self._space = space
        self._formulas = list(appeal)
        self._known = batch_of(self._formulas, evaluator, space)
        # A threshold on such a formula is better set on its operand.
        self._is_rescaled = np.array([f.op in RESCALINGS for f in self._formulas])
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
        templates = self._space.templates
        if not templates:
            return
        shapes = self._space.shapes
        kinds, parents, quantiles = self._drawn(count, paired, rng)
        uses = np.array([np.ones(len(kinds)), shapes.has_second[kinds]], np.int64)
        sizes = (self._known.sizes[parents] * uses).sum(axis=0) + shapes.sizes[kinds]
        lengths = (self._known.lengths[parents] * uses).sum(axis=0)
        lengths += (shapes.sizes * OPERATOR_LENGTH + shapes.n_constants * CONSTANT_LENGTH)[kinds]
        wanted = np.flatnonzero((sizes <= self._space.largest_formula) & self._suit(kinds, parents))
        ranks = self._ranks(parents, quantiles)
        step = max(8, _BATCH_VALUES // self._known.values.shape[1])
        for kind, template in enumerate(templates):
            chosen = wanted[kinds[wanted] == kind]
            for start in range(0, len(chosen), step):
                part = chosen[start : start + step]
                choices = parents[:, part], ranks[:, part]
                yield partial(self._batch, template, *choices, lengths[part], sizes[part])

    def _drawn(
        self, count: int, paired: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Floats]:
        """Each proposal's template, the parents in its slots `a` and `b`, and the quantiles of
        their values that fill `c` and `d`.
        """
        shapes = self._space.shapes
        counts = (count * shapes.shares + rng.random(len(shapes.shares))).astype(np.int64)
        kinds = np.repeat(np.arange(len(counts)), counts)
        parents = np.searchsorted(self._chances, rng.random((2, len(kinds))) * self._chances[-1])
        quantiles = rng.uniform(EDGE, 1 - EDGE, parents.shape)
        for_two = np.flatnonzero(shapes.has_second)
        pairs = rng.permuted(np.tile(paired, len(for_two)), axis=0)
        return (
            np.concatenate([kinds, np.repeat(for_two, paired.shape[1])]),
            np.hstack([parents, pairs]),
            np.hstack([quantiles, rng.uniform(0.35, 0.65, pairs.shape)]),
        )

    def _suit(self, kinds: Ints, parents: Ints) -> Bools:
        shapes, (first, second) = self._space.shapes, parents
        is_flag = (self._n_distinct[parents] <= 2).astype(np.int64)
        suits = shapes.suits_flags[kinds, is_flag[0], is_flag[1]]
        suits &= ~(shapes.is_threshold[kinds] & self._is_rescaled[first])
        # On negative values these only exploit their protection.
        suits &= ~(shapes.rescales[kinds] & (self._ordered[first, 0] < 0))
        return suits & ~(shapes.has_second[kinds] & (first == second))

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
