"""The search for a small decision tree over formulas.

It grows a tree on the plain columns, lets the linear search evolve some terms, and grows a tree
over formulas on the labels at the full price of their descriptions, which finds a clean rule if
there is one. If the guide of a small table predicts the labels better than that tree explains
them, the tree is grown anew on the guide's probabilities.
"""

import math
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.formula.formula import Formula
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.benches import SOFTENING
from evofeat.search.evo.front import Point, front_of, log_probability
from evofeat.search.evo.linear import LinearSearch, LinearState
from evofeat.search.evo.space import Space
from evofeat.search.evo.tree.finishing import Finisher, with_given
from evofeat.search.evo.tree.ground import Ground, Tariff, margins
from evofeat.search.evo.tree.growing import Pass
from evofeat.search.evo.tree.pruning import cheapest_pruning, pruned_to, spaced_prunings
from evofeat.search.evo.tree.shape import Twig
from evofeat.search.evo.tree.splitting import PLAIN, Effort, Means
from evofeat.search.evo.workbench import Workbench
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run

Stage = Literal["columns", "terms", "labels", "guide"]

# A node's price is a share of the rows' weight: on a large table nearly anything is significant.
_NODE_SHARE = 2e-4
# The guide's errors, which a tree should not copy, shrink with the root of the number of rows.
_GUIDED_NODE_SHARE = 0.03
_EFFORTS = {"columns": PLAIN, "labels": Effort(100, 2, 1), "guide": Effort(60, 1, 1)}
_ROOT_EFFORT = Effort(proposals=200, generations=12, patience=3)
_MOST_CYCLES = {"columns": 16, "terms": 5, "labels": 20, "guide": 10}
_PATIENCE_FOR_TERMS = 2
_RISE_WORTH_A_REVIEW = 1.25


class TreeState(msgspec.Struct, frozen=True):
    """`tree` is growing, and `grown` is the best tree of the earlier stages. `node_price` is what
    `max_size` has driven the price of a node up to.
    """

    stage: Stage
    linear: LinearState
    tree: Twig | None = None
    grown: Twig | None = None
    cycle: int = 0
    node_price: float = 0.0
    is_finished: bool = False

    @property
    def terms(self) -> tuple[Formula, ...]:
        return () if self.linear.draft is None else self.linear.draft.terms


class TreeSearch:
    state_type = TreeState

    def __init__(self, problem: Problem, space: Space, sample_size: int | None) -> None:
        self._problem = problem
        self._space = space
        self._sample_size = sample_size or problem.n_rows
        self._linear = LinearSearch(problem, space, sample_size)

    def start(self, rng: np.random.Generator) -> TreeState:
        return TreeState("columns", self._linear.start(rng))

    def is_finished(self, state: TreeState) -> bool:
        return state.is_finished

    def step(
        self, state: TreeState, rng: np.random.Generator, run: Run
    ) -> tuple[TreeState, Record]:
        if state.stage == "terms":
            return self._evolve_terms(state, rng, run)
        ground = self._guided(state, run) if state.stage == "guide" else self._labelled(state)
        tariff = Tariff(ground, state.node_price)
        ideas = tuple(term for term in state.terms if not is_atom(term))
        sample_size = len(ground.rows) if state.stage == "guide" else self._sample_size
        is_root = state.stage == "labels" and state.tree is None
        effort = _ROOT_EFFORT if is_root else _EFFORTS[state.stage]
        before = state.tree or ground.leaf_of(ground.rows)
        cycle = Pass(ground, before, Means(tariff, ideas, sample_size, rng, run), effort)
        tree, rate = pruned_to(ground, cycle.grown(), self._space.max_size)
        if rate > _RISE_WORTH_A_REVIEW * tariff.node:
            tree = tree.unsearched()
        following = replace(
            state, tree=tree, cycle=state.cycle + 1, node_price=max(state.node_price, rate)
        )
        is_over = not cycle.n_searched or following.cycle == _MOST_CYCLES[state.stage]
        if is_over or state.stage == "labels":
            progress = 0.0 if is_over else max(tariff.cost(before) - tariff.cost(tree), 0.0)
            following = self._next_stage(following, ground, is_over, progress, run)
        fitness = -tariff.cost(tree) / float(tree.counts.sum())
        return following, Record(state.stage, fitness, fitness, cycle.n_screened)

    def front(self, state: TreeState) -> list[Point]:
        """The tree with its leaves fitted on all rows, and its smaller prunings."""
        labelled = self._labelled(state)
        is_guided = state.is_finished and state.stage == "guide"
        ground = labelled
        if is_guided:
            bench = self._linear.benches(state.linear).guided(state.terms, Run())
            ground = Ground(bench, self._problem.n_rows, _NODE_SHARE)
        # A search that was cut short may have two trees to offer, or none.
        grown = [ground.recounted(tree, ground.rows) for tree in (state.tree, state.grown) if tree]
        trees = [pruning for tree in grown for pruning in spaced_prunings(ground, tree)]
        trees = with_given(ground, trees or [ground.leaf_of(ground.rows)])
        if len(labelled.rows) < self._problem.n_rows:
            bench = Workbench.of_labels(self._problem, self._space, labelled.bench.prices)
            labelled = Ground(bench, bench.n_rows, _NODE_SHARE)
        solutions = map(Finisher(self._problem, labelled, is_guided).solution, trees)
        return front_of(solutions, self._problem, log_probability)

    def _evolve_terms(
        self, state: TreeState, rng: np.random.Generator, run: Run
    ) -> tuple[TreeState, Record]:
        linear, record = self._linear.step(state.linear, rng, run)
        is_over = linear.cycle == _MOST_CYCLES["terms"] or linear.idle == _PATIENCE_FOR_TERMS
        stage: Stage = "labels" if is_over or linear.stage == "guide" else "terms"
        return replace(state, linear=linear, stage=stage), replace(record, stage="terms")

    def _next_stage(
        self, state: TreeState, ground: Ground, is_over: bool, progress: float, run: Run
    ) -> TreeState:
        """The labels are given up once the guide leads by more than the last cycle's progress."""
        assert state.tree is not None
        rivals = [cheapest_pruning(ground, state.tree)]
        if state.grown is not None:
            rivals.append(cheapest_pruning(ground, ground.recounted(state.grown, ground.rows)))
        best = min(rivals, key=Tariff(ground).cost)
        if state.stage == "columns" and self._space.atoms.formulas:
            return TreeState("terms", state.linear, grown=best)
        if state.stage == "labels" and self._guide_lead(state, ground, best, run) > progress:
            return TreeState("guide", state.linear, grown=best)
        return replace(state, tree=best, grown=None, is_finished=True) if is_over else state

    def _guide_lead(self, state: TreeState, ground: Ground, tree: Twig, run: Run) -> float:
        """By how many nats the guide predicts the labels better than the tree explains them."""
        # The cost prices the classes' shares, which a held-out likelihood gets almost free.
        blank = ground.leaf(tree.counts)
        free = blank.loss - ground.row_losses(blank, ground.rows).sum()
        explained = free - Tariff(ground).cost(tree)
        return self._linear.benches(state.linear).guide_lead(explained, state.terms, run)

    def _labelled(self, state: TreeState) -> Ground:
        bench = self._linear.benches(state.linear).labelled
        return Ground(bench, bench.n_rows, _NODE_SHARE)

    def _guided(self, state: TreeState, run: Run) -> Ground:
        bench = self._linear.benches(state.linear).guided(state.terms, run)
        leads = margins(bench.targets.proba**SOFTENING)
        n_rows = self._problem.n_rows
        return Ground(bench, n_rows, _GUIDED_NODE_SHARE / math.sqrt(n_rows), leads)
