"""Evolving the split of one node."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, apply, apply_ordered
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.cuts import NodeRows, ScoredSplit
from evofeat.search.evo.tree.nodes import NODES_A_SPLIT, Split, added_size
from evofeat.search.evo.tree.prices import TreePrices
from evofeat.search.evo.tree.proposals import Variation
from evofeat.search.evo.tree.scan import binned_gains
from evofeat.search.evo.tree.space import parts_of
from evofeat.search.evo.tree.sums import summands, weighted_sums
from evofeat.search.run import Run
from evofeat.search.variation import pick

_VALUES_AT_ONCE = 250_000
_ROWS_WORTH_THREADS = 4000


@dataclass(frozen=True)
class SplitSettings:
    """What all the nodes of a cycle share. `known` are formulas worth trying everywhere."""

    prices: TreePrices
    effort: tuning.Effort
    known: tuple[Formula, ...]
    max_size: int
    sample_size: int
    rng: np.random.Generator
    run: Run


class SplitSearch:
    """Screens formulas on a sample of a node's rows, and confirms the best on all of them.

    The `paid` formulas are in the tree already. `worth` is the `best` split's gain less its price.
    """

    def __init__(self, node: NodeRows, paid: Collection[Formula], settings: SplitSettings) -> None:
        self._node, self._paid, self._settings = node, paid, settings
        self._sample = node.sample(settings.sample_size, settings.rng)
        self._space = node.table.space
        self._variation = Variation(self._space, self._sample.evaluator, settings.rng)
        self._tried: set[Formula] = set()
        self._near_misses: list[Formula] = []
        self.best: Split | None = None
        self.worth = -np.inf
        self.n_screened = 0

    def search(self, current: Split | None = None) -> None:
        if current is not None and self._fits(current.formula):
            self._consider(self._node.scored(current))
            self._confirm(_numeric(current))
        atoms = self._space.atoms.formulas
        atoms = [atoms[index] for index in np.argsort(-self._gains(atoms), kind="stable")]
        self._confirm(atoms[: tuning.SHORTLIST])
        paid = [formula for formula in self._paid if not formula.is_column]
        self._screen([*self._space.kept, *self._settings.known, *paid])
        self._group_levels(atoms)
        is_promising = self.worth >= tuning.LEAST_PROMISE * self._settings.prices.node
        if is_promising or self._settings.effort.patience > 1:
            self._evolve(atoms[: tuning.MOST_ATOMS])

    def _evolve(self, atoms: Sequence[Formula]) -> None:
        idle, effort = 0, self._settings.effort
        for _ in range(effort.generations):
            if self.best is None or idle == effort.patience:
                return
            before = self.worth
            if not idle:
                self._add_up(atoms, self.best, bends=effort.generations > 1)
            self._vary(atoms, self.best, effort.proposals)
            idle = 0 if self.worth > max(before + tuning.LEAST_PROGRESS, 0) else idle + 1

    def _group_levels(self, atoms: Sequence[Formula]) -> None:
        """Of the columns with the best single levels, and of those with too many to test singly."""
        tested = [atom.args[0].index for atom in atoms if atom.op == "eq"]
        columns = list(dict.fromkeys(tested))
        many = [c for c in columns if len(self._space.common_levels[c]) > tested.count(c) + 1]
        for index in dict.fromkeys([*columns[: tuning.MOST_GROUPINGS], *many]):
            if self.best is not None:
                self._consider(self._node.grouping(index, self._node.preferences(self.best)))

    def _add_up(self, atoms: Sequence[Formula], best: Split, bends: bool) -> None:
        built = [*self._space.kept, *self._settings.known, *self._near_misses, *_numeric(best)]
        terms = [*atoms, *(term for formula in built for term in summands(formula))]
        terms = list(dict.fromkeys([*terms, *(self._products(best) if bends else [])]))
        preferences = self._sample.preferences(best)
        self._confirm(weighted_sums(self._sample, preferences, terms, self._settings.prices))

    def _products(self, best: Split) -> list[Formula]:
        """Of the atoms in the best formula: what a straight cut needs in order to bend."""
        parts = [part for formula in _numeric(best) for part in parts_of(formula)]
        atoms = list(dict.fromkeys(filter(is_atom, parts)))[: tuning.MOST_FACTORS]
        products = [apply_ordered("mul", *pair) for pair in combinations(atoms, 2)]
        squares = [apply("square", atom) for atom in atoms if atom.is_column]
        return list(filter(self._space.gate.admit, products + squares))

    def _vary(self, atoms: Sequence[Formula], best: Split, count: int) -> None:
        if not atoms:
            return
        own = [part for formula in _numeric(best) for part in parts_of(formula)]
        appeal = {atom: 0.3 / (2 + rank) for rank, atom in enumerate(atoms)}
        for group in (own, self._near_misses, self._space.kept):
            for formula in group:
                appeal[formula] = appeal.get(formula, 0) + 0.5 / len(group)
        proposals = list(self._variation.from_templates(appeal, count))
        proposals += self._variation.calls(appeal, int(count * tuning.CALLS_A_PROPOSAL))
        # The weights of a plain sum have just been fitted.
        built = [formula for formula in _numeric(best) if not all(map(is_atom, summands(formula)))]
        for _ in range(int(count * tuning.MUTANTS_A_PROPOSAL) if built else 0):
            proposals.append(self._variation.mutant(pick(built, self._settings.rng)))
        self._screen(proposals)

    def _screen(self, proposals: Iterable[Formula]) -> None:
        if formulas := [f for f in dict.fromkeys(proposals) if f.size and self._fits(f)]:
            worths = self._gains(formulas) - [self._price(formula) for formula in formulas]
            best = np.argsort(-worths, kind="stable")[: tuning.SHORTLIST]
            self._near_misses = [formulas[index] for index in best]
            self._confirm(self._near_misses)

    def _gains(self, formulas: Sequence[Formula]) -> Floats:
        """Estimates of the most that a cut on each would gain."""
        sample, run = self._sample, self._settings.run
        stats, is_threaded = sample.stats, len(sample.rows) >= _ROWS_WORTH_THREADS

        def of_batch(batch: Sequence[Formula]) -> Floats:
            run.check()
            # An evaluator serves one thread.
            own = Evaluator(sample.data, self._space.fills) if is_threaded else sample.evaluator
            return binned_gains(own.matrix(batch).T, stats, sample.routing)

        step = max(8, _VALUES_AT_ONCE // len(sample.rows))
        batches = [formulas[start : start + step] for start in range(0, len(formulas), step)]
        gains = np.concatenate([[], *(run.map if is_threaded else map)(of_batch, batches)])
        self.n_screened += len(formulas)
        return gains * (len(self._node.rows) / len(sample.rows))

    def _confirm(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            self._settings.run.check()
            if formula not in self._tried and self._fits(formula):
                self._tried.add(formula)
                self._consider(self._node.cut(formula))

    def _fits(self, formula: Formula) -> bool:
        if formula.is_column or formula.op == "eq":
            return True
        has_room = 1 + NODES_A_SPLIT + added_size(formula) <= self._settings.max_size
        return has_room and self._space.gate.admit(formula) is not None

    def _price(self, formula: Formula) -> float:
        is_paid = formula in self._paid and not formula.is_column
        return 0.0 if is_paid else self._settings.prices.of_formula(formula)

    def _consider(self, scored: ScoredSplit | None) -> None:
        if scored is None:
            return
        split = self._on_levels(scored.split)
        price = self._settings.prices.description * split.length + self._price(split.formula)
        is_better = scored.gain - price > self.worth + 1e-9 * abs(scored.gain)
        if is_better and self._node.table.allows(split):
            self.best, self.worth = split, scored.gain - price

    def _on_levels(self, split: Split) -> Split:
        """A test of one level needs no formula, unless it is the user's."""
        formula = split.formula
        if formula.op != "eq" or formula in self._space.kept:
            return split
        if formula not in self._space.atoms.formulas:
            return split
        return Split(formula.args[0], 0.0, levels=(formula.args[1].index,))


def _numeric(split: Split) -> list[Formula]:
    """The split's formula, if arithmetic can be done on it."""
    return [] if split.levels else [split.formula]
