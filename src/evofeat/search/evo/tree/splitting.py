"""Evolving the split of one node."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula, apply, apply_ordered
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.mutations import Mutator
from evofeat.search.evo.proposals import Batch, Parents, batch_of
from evofeat.search.evo.tree.cuts import Offer, Site
from evofeat.search.evo.tree.ground import RowEvaluator, Tariff
from evofeat.search.evo.tree.scan import binned_gains
from evofeat.search.evo.tree.shape import NODES_A_SPLIT, Split, added_size
from evofeat.search.evo.tree.sums import summands, weighted_sums
from evofeat.search.run import Run
from evofeat.search.variation import pick

_SHORTLIST = 3
_MOST_ATOMS = 60
_MOST_GROUPINGS = 4
_ATOMS_AT_ONCE = 128
_MUTANTS_A_PROPOSAL = 0.1
_ROWS_WORTH_THREADS = 4000
_LEAST_PROGRESS = 0.5
_LEAST_PROMISE = 1.5
"""Where no plain split is worth this many nodes, a formula is unlikely to repay its own."""

_MOST_FACTORS = 5


class Effort(NamedTuple):
    """Up to `generations` of so many `proposals`, until `patience` in a row bring nothing."""

    proposals: int
    generations: int
    patience: int


PLAIN = Effort(0, 0, 0)
"""Only the atoms, and the formulas that are known already."""


@dataclass(frozen=True)
class Means:
    """What all the nodes of a cycle share. `ideas` are formulas worth trying everywhere."""

    tariff: Tariff
    ideas: tuple[Formula, ...]
    sample_size: int
    rng: np.random.Generator
    run: Run


class Splitter:
    """Screens formulas on a sample of a site's rows, and confirms the best on all of them.

    The `paid` formulas are in the tree already. `worth` is the `best` split's gain less its price.
    """

    def __init__(self, site: Site, paid: Collection[Formula], means: Means) -> None:
        self._site = site
        self._sample = site.sample(means.sample_size, means.rng)
        self._ground = site.ground
        self._evaluator = RowEvaluator(site.ground, self._sample.rows)
        self._paid = paid
        self._means = means
        self._tried: set[Formula] = set()
        self._pool: list[Formula] = []
        self.best: Split | None = None
        self.worth = -np.inf
        self.n_screened = 0

    def search(self, effort: Effort, incumbent: Split | None = None) -> None:
        if incumbent is not None:
            self._consider(self._site.offer(incumbent))
            self._confirm([] if incumbent.levels else [incumbent.formula])
        atoms = self._ranked_atoms()
        self._confirm(atoms[:_SHORTLIST])
        known = [*self._ground.space.given, *self._means.ideas]
        known += [formula for formula in self._paid if not formula.is_column]
        self._screen([partial(self._batch, list(dict.fromkeys(known)))] if known else [])
        self._group_levels(atoms)
        if self.worth >= _LEAST_PROMISE * self._means.tariff.node or effort.patience > 1:
            self._evolve(atoms, effort)

    def _evolve(self, atoms: Sequence[Formula], effort: Effort) -> None:
        idle = 0
        for _ in range(effort.generations):
            if self.best is None or idle == effort.patience:
                return
            before = self.worth
            if not idle:
                self._add_up(atoms, self.best, bends=effort.generations > 1)
            self._vary(atoms, self.best, effort.proposals)
            idle = 0 if self.worth > max(before + _LEAST_PROGRESS, 0) else idle + 1

    def _ranked_atoms(self) -> list[Formula]:
        atoms, sample = self._ground.space.atoms.formulas, self._sample
        gains = np.empty(len(atoms))
        for start in range(0, len(atoms), _ATOMS_AT_ONCE):
            part = slice(start, start + _ATOMS_AT_ONCE)
            gains[part] = self._gains(self._ground.bench.atom_values[part].take(sample.rows, 1))
        self.n_screened += len(atoms)
        return [atoms[index] for index in np.argsort(-gains, kind="stable")[:_MOST_ATOMS]]

    def _group_levels(self, atoms: Sequence[Formula]) -> None:
        columns = list(dict.fromkeys(atom.args[0].index for atom in atoms if atom.op == "eq"))
        if columns and self.best is not None:
            leanings = self._site.leanings(self.best)
            for index in columns[:_MOST_GROUPINGS]:
                self._consider(self._site.grouping(index, leanings))

    def _add_up(self, atoms: Sequence[Formula], best: Split, bends: bool) -> None:
        built = [*self._ground.space.given, *self._means.ideas, *self._pool, *_varying(best)]
        terms = [*atoms, *(term for formula in built for term in summands(formula))]
        terms = list(dict.fromkeys([*terms, *(self._products(best) if bends else [])]))
        rows, leanings = self._sample.rows, self._sample.leanings(best)
        self._confirm(weighted_sums(self._ground, rows, leanings, terms, self._means.tariff))

    def _products(self, best: Split) -> list[Formula]:
        """Of the atoms in the best formula: what a straight cut needs in order to bend."""
        space = self._ground.space
        parts = [part for formula in _varying(best) for part in space.parts(formula)]
        atoms = list(dict.fromkeys(filter(is_atom, parts)))[:_MOST_FACTORS]
        products = [apply_ordered("mul", *pair) for pair in combinations(atoms, 2)]
        squares = [apply("square", atom) for atom in atoms if atom.is_column]
        return [formula for formula in products + squares if formula.op in space.operators]

    def _vary(self, atoms: Sequence[Formula], best: Split, count: int) -> None:
        space, rng = self._ground.space, self._means.rng
        if not (atoms and space.templates and count):
            return
        favourites = [part for formula in _varying(best) for part in space.parts(formula)]
        appeal = {atom: 0.3 / (2 + rank) for rank, atom in enumerate(atoms)}
        for group in (favourites, self._pool, space.given):
            for formula in group:
                appeal[formula] = appeal.get(formula, 0) + 0.5 / len(group)
        batches = list(Parents(appeal, self._evaluator, space).propose(count, [], rng))
        if mutants := self._mutants(_varying(best), int(count * _MUTANTS_A_PROPOSAL)):
            # Evaluated here, since an evaluator serves one thread.
            batch = self._batch(mutants)
            batches.append(lambda: batch)
        self._screen(batches)

    def _mutants(self, formulas: Sequence[Formula], count: int) -> list[Formula]:
        built = [formula for formula in formulas if not all(map(is_atom, summands(formula)))]
        mutator, rng = Mutator(self._ground.space, self._evaluator), self._means.rng
        mutants = [mutator.mutate(pick(built, rng), rng) for _ in range(count if built else 0)]
        return [formula for formula in dict.fromkeys(mutants) if formula not in self._tried]

    def _batch(self, formulas: Sequence[Formula]) -> Batch:
        batch = batch_of(formulas, self._evaluator, self._ground.space)
        is_free = [f in self._paid or f in self._ground.space.given for f in formulas]
        batch.lengths[is_free] = batch.sizes[is_free] = 0
        return batch

    def _screen(self, batches: Sequence[Callable[[], Batch]]) -> None:
        tariff = self._means.tariff

        def screened(make_batch: Callable[[], Batch]) -> tuple[Floats, Callable[[int], Formula]]:
            batch = make_batch()
            prices = tariff.length * batch.lengths + tariff.node * batch.sizes
            return self._gains(batch.values) - prices, batch.formula

        if not batches:
            return
        is_large = len(self._sample.rows) >= _ROWS_WORTH_THREADS
        results = list((self._means.run.map if is_large else map)(screened, batches))
        worths = np.concatenate([own for own, _ in results])
        sources = [(build, index) for own, build in results for index in range(len(own))]
        best = [sources[index] for index in np.argsort(-worths, kind="stable")[:_SHORTLIST]]
        self._pool = [formula for build, index in best if (formula := build(index)).size]
        self.n_screened += len(worths)
        self._confirm(self._pool)

    def _gains(self, values: Floats) -> Floats:
        self._means.run.check()
        gains = binned_gains(values, self._sample.stats, self._site.routing)
        return gains * (len(self._site.rows) / len(self._sample.rows))

    def _confirm(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            self._means.run.check()
            fits = 1 + NODES_A_SPLIT + added_size(formula) <= self._ground.space.max_size
            if formula not in self._tried and (fits or formula.op == "eq"):
                self._tried.add(formula)
                self._consider(self._site.cut(formula))

    def _consider(self, offer: Offer | None) -> None:
        if offer is None:
            return
        split, tariff = self._on_levels(offer.split), self._means.tariff
        is_paid = split.formula in self._paid and not split.formula.is_column
        price = tariff.length * split.length + (0 if is_paid else tariff.of_formula(split.formula))
        if offer.gain - price > self.worth + 1e-9 * abs(offer.gain) and self._ground.allows(split):
            self.best, self.worth = split, offer.gain - price

    def _on_levels(self, split: Split) -> Split:
        """A test of one level needs no formula, unless it is the user's."""
        formula, space = split.formula, self._ground.space
        if formula.op != "eq" or formula not in space.atoms.formulas or formula in space.given:
            return split
        return Split(formula.args[0], 0.0, levels=(formula.args[1].index,))


def _varying(split: Split) -> list[Formula]:
    """The split's formula, if arithmetic can be done on it."""
    return [] if split.levels else [split.formula]
