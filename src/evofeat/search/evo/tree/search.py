"""The search for a small decision tree over formulas.

It grows a tree on the plain columns, and then one over formulas at the full price of their
descriptions, which finds a clean rule if there is one. If the teacher of a small table predicts
the labels better than that tree explains them, the tree is grown anew on its probabilities.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from evofeat.search.evo.front import Point
from evofeat.search.evo.teacher.inputs import indicators
from evofeat.search.evo.teacher.teach import TaughtRows, teach
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.finishing import Finisher
from evofeat.search.evo.tree.growing import Pass, smaller_trees
from evofeat.search.evo.tree.nodes import Subtree
from evofeat.search.evo.tree.prices import TreePrices
from evofeat.search.evo.tree.pruning import cheapest_pruning, pruned_to, spaced_prunings
from evofeat.search.evo.tree.rows import TreeRows, margins
from evofeat.search.evo.tree.space import Space
from evofeat.search.evo.tree.splitting import SplitSettings
from evofeat.search.evo.tree.state import FirstTreeState, TreeState
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run


class TreeSearch:
    state_type = TreeState
    first_state_type = FirstTreeState

    def __init__(self, space: Space, sample_size: int | None) -> None:
        self._space, self._problem = space, space.problem
        self._sample_size = sample_size or self._problem.n_rows
        self._taught: dict[int, TaughtRows | None] = {}
        self._taught_table: TreeRows | None = None

    def start(self, rng: np.random.Generator) -> TreeState:
        return TreeState("columns", int(rng.integers(2**63)))

    def migrated(self, state: FirstTreeState) -> TreeState:
        return state.migrated(self._space.from_user)

    def is_finished(self, state: TreeState) -> bool:
        return state.is_finished

    def step(
        self, state: TreeState, rng: np.random.Generator, run: Run
    ) -> tuple[TreeState, Record]:
        table, settings = self._table(state, run), self._settings(state, rng, run)
        prices = settings.prices
        before = table.recounted(state.tree) if state.tree else table.leaf_of(table.rows)
        cycle = Pass(table, before, settings)
        tree, rate = pruned_to(cycle.grown(), self._space.max_size)
        if rate > tuning.RISE_WORTH_A_REVIEW * prices.node:
            tree = tree.unsearched()
        following = replace(
            state, tree=tree, cycle=state.cycle + 1, node_price=max(state.node_price, rate)
        )
        is_over = not cycle.n_searched or following.cycle >= tuning.MOST_CYCLES[state.stage]
        if is_over or state.stage == "labels":
            progress = 0.0 if is_over else max(prices.cost(before) - prices.cost(tree), 0.0)
            following = self._next_stage(following, table, is_over, progress, run)
        fitness = -prices.cost(tree) / float(tree.counts.sum())
        return following, Record(state.stage, fitness, fitness, cycle.n_screened)

    def front(self, state: TreeState) -> list[Point]:
        """The best tree of each size, with all the rows counted in its leaves, by size."""
        table, leaves = self._labelled, None
        if state.is_finished and state.stage == "teacher" and (taught := self._teach(state, Run())):
            table, softened = self._table(state, Run()), taught.proba ** (1 / tuning.SOFTENING)
            leaves = TreeRows(self._space, taught.data, softened / softened.sum(0), taught.weights)
        # A search that was cut short may have two trees to offer, or none.
        grown = [table.recounted(tree) for tree in (state.tree, state.grown) if tree]
        finals = [pruning for tree in grown for pruning in spaced_prunings(tree)]
        others = list(self._others(state, table)) if state.is_finished else []
        finisher = Finisher(self._rows_of(self._problem), table, leaves)
        return finisher.front(finals or [table.leaf_of(table.rows)], others)

    def _others(self, state: TreeState, table: TreeRows) -> Iterator[Subtree]:
        """Pruning alone would leave nothing between a leaf and the root's whole formula."""
        assert state.tree is not None
        settings = self._settings(state, np.random.default_rng(state.seed), Run())
        yield from smaller_trees(table, table.recounted(state.tree), settings)
        if state.plain is not None:
            yield from spaced_prunings(table.recounted(state.plain))

    def _settings(self, state: TreeState, rng: np.random.Generator, run: Run) -> SplitSettings:
        table = self._table(state, run)
        is_root = state.stage == "labels" and state.tree is None
        return SplitSettings(
            self._prices(table, state.node_price),
            tuning.ROOT_EFFORT if is_root else tuning.EFFORTS[state.stage],
            state.terms,
            self._space.max_size,
            self._sample_size if table is self._labelled else len(table.rows),
            rng,
            run,
        )

    def _prices(self, table: TreeRows, least_node_price: float = 0.0) -> TreePrices:
        description = 1.0 if table is self._labelled else tuning.TAUGHT_DESCRIPTION
        return TreePrices(self._space, max(table.node_price, least_node_price), description)

    def _next_stage(
        self, state: TreeState, table: TreeRows, is_over: bool, progress: float, run: Run
    ) -> TreeState:
        """The labels are given up once the teacher leads by more than the last cycle's progress."""
        prices = self._prices(table)
        rivals = [table.recounted(tree) for tree in (state.tree, state.grown) if tree]
        best = min((cheapest_pruning(tree, prices) for tree in rivals), key=prices.cost)
        if state.stage == "columns" and self._space.atoms.formulas:
            return TreeState("labels", state.seed, state.terms, plain=best, grown=best)
        if state.stage == "labels" and self._teachers_lead(state, best, run) > progress:
            return TreeState("teacher", state.seed, state.terms, state.plain, grown=best)
        return replace(state, tree=best, grown=None, is_finished=True) if is_over else state

    def _teachers_lead(self, state: TreeState, tree: Subtree, run: Run) -> float:
        """By how many nats the teacher predicts the labels better than the tree explains them."""
        if (taught := self._teach(state, run)) is None:
            return -math.inf
        table = self._labelled
        # The cost prices the classes' shares, which a held-out likelihood gets almost free.
        blank = Subtree.leaf(tree.counts)
        free = blank.loss - table.row_losses(blank, table.rows).sum()
        explained = free - self._prices(table).cost(tree)
        return taught.held_out_log_likelihood - explained - tuning.TEACHER_MUST_LEAD_BY

    def _teach(self, state: TreeState, run: Run) -> TaughtRows | None:
        """From the state's seed, and so alike in a resumed search."""
        if state.seed not in self._taught and self._problem.n_rows <= self._sample_size:
            rng, found = np.random.default_rng([state.seed, 1]), (*self._space.kept, *state.terms)
            self._taught[state.seed] = teach(self._problem, rng, run, found)
        return self._taught.get(state.seed)

    def _table(self, state: TreeState, run: Run) -> TreeRows:
        if state.stage != "teacher" or (taught := self._teach(state, run)) is None:
            return self._labelled
        if self._taught_table is None:
            share = tuning.TAUGHT_NODE_SHARE / math.sqrt(self._problem.n_rows)
            leads = margins(taught.proba)
            self._taught_table = TreeRows(self._space, taught.data, leads, taught.weights, share)
        return self._taught_table

    @cached_property
    def _labelled(self) -> TreeRows:
        """All the rows, or a few samples' worth, and fewer for many classes."""
        problem = self._problem
        size = self._sample_size * max(1, tuning.SAMPLES_GROWN_ON // problem.n_classes)
        if size < problem.n_rows:
            problem = problem.take(problem.sample_rows(size, np.random.default_rng(0)))
        return self._rows_of(problem)

    def _rows_of(self, problem: Problem) -> TreeRows:
        return TreeRows(self._space, problem.data, indicators(problem), problem.weights)
