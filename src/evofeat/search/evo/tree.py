"""The search for a small decision tree over formulas.

It grows a tree on the plain columns, lets the logistic search evolve some terms, and grows a tree
over formulas on the labels at the full price of their descriptions, which finds a clean rule if
there is one. On a small table it then consults the guide. If that predicts the labels better, the
tree is grown anew on the guide's probabilities.
"""

from itertools import islice
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.fitness.problem import Problem
from evofeat.formula.formula import Formula
from evofeat.learners.logistic import Targets
from evofeat.search.evo import guide
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.front import Point, front_of, log_probability
from evofeat.search.evo.linear import LinearSearch, LinearState
from evofeat.search.evo.space import Space
from evofeat.search.evo.tree_finishing import Finisher, with_given
from evofeat.search.evo.tree_ground import Ground, Tariff
from evofeat.search.evo.tree_growing import Pass
from evofeat.search.evo.tree_pruning import prunings
from evofeat.search.evo.tree_shape import Twig
from evofeat.search.evo.tree_splitting import PLAIN, Effort, Means
from evofeat.search.evo.workbench import Prices, Workbench
from evofeat.search.progress import Record
from evofeat.search.run import Run

Stage = Literal["columns", "terms", "labels", "guide", "finished"]

# On the labels.
NODE_PRICE_A_ROW = 2e-4
TERM_CYCLES = 5
TERM_PATIENCE = 2
ROOT_EFFORT = Effort(proposals=200, generations=12, patience=3)
GUIDE_MUST_WIN_BY = 2.0
# On the guide, whose rows weigh the same in all for every table.
GUIDE_WEIGHT = 10_000.0
GUIDE_PRICES = Prices(length=0.0, node=20.0, pair=0.0)
SHARPEN = 1.0
SMOOTH = 0.0
# On both.
EFFORTS = {"columns": PLAIN, "labels": Effort(100, 2, 1), "guide": Effort(60, 1, 1)}
MOST_CYCLES = {"columns": 16, "labels": 20, "guide": 10}
_CONFIRMING_SAMPLES = 5
_FRONT_STRIDE = 1 / 12


class TreeState(msgspec.Struct, frozen=True):
    """`seed` draws the confirming rows and the guide. `tree` is growing, and `grown` is the best
    tree on the labels of the earlier stages. `node_price` rises where `max_size` binds.
    """

    seed: int
    stage: Stage
    logistic: LinearState
    tree: Twig | None = None
    grown: Twig | None = None
    is_guided: bool = False
    cycle: int = 0
    node_price: float = 0.0


class TreeSearch:
    state_type = TreeState

    def __init__(self, problem: Problem, space: Space, sample_size: int | None) -> None:
        self._problem = problem
        self._space = space
        self._sample_size = sample_size or problem.n_rows
        self._logistic = LinearSearch(problem, space, sample_size)
        self._confirming: Ground | None = None
        self._guided: tuple[Ground, float] | None = None

    def start(self, rng: np.random.Generator) -> TreeState:
        return TreeState(int(rng.integers(2**63)), "columns", self._logistic.start(rng))

    def is_finished(self, state: TreeState) -> bool:
        return state.stage == "finished"

    def step(
        self, state: TreeState, rng: np.random.Generator, run: Run
    ) -> tuple[TreeState, Record]:
        if state.stage == "terms":
            return self._evolve_terms(state, rng, run)
        ground = self._ground(state, run)
        tariff = Tariff(ground, max(state.node_price, ground.bench.prices.node))
        sample_size = ground.bench.n_rows if state.is_guided else self._sample_size
        means = Means(tariff, _ideas(state), sample_size, rng, run)
        is_root = state.stage == "labels" and state.tree is None
        cycle = Pass(ground, means, ROOT_EFFORT if is_root else EFFORTS[state.stage])
        grown = cycle.over(state.tree or ground.leaf_of(ground.rows))
        tree, rate = next(p for p in prunings(ground, grown) if p.tree.size <= self._space.max_size)
        following = replace(
            state, tree=tree, cycle=state.cycle + 1, node_price=max(tariff.node, rate)
        )
        if not cycle.n_searched or following.cycle == MOST_CYCLES[state.stage]:
            following = self._next_stage(following, tree, run)
        fitness = -tariff.cost(tree) / float(tree.counts.sum())
        return following, Record(state.stage, fitness, fitness, cycle.n_screened)

    def front(self, state: TreeState) -> list[Point]:
        """The tree with its leaves fitted on all rows, and its smaller prunings."""
        labelled = self._labelled(state.seed)
        is_guided = state.is_guided and self.is_finished(state)
        ground = self._ground(state, Run()) if is_guided else labelled
        # A search that was cut short has two trees to offer, or none.
        grown = [tree for tree in (state.tree, state.grown) if tree is not None]
        if self.is_finished(state):
            grown = grown[:1]
        trees = [t for tree in grown for t in _smaller(ground, ground.recounted(tree, ground.rows))]
        if labelled.bench.n_rows < self._problem.n_rows:
            labelled = self._on_labels(self._problem)
        finisher = Finisher(self._problem, labelled, is_guided)
        trees = with_given(ground, trees or [ground.leaf_of(ground.rows)])
        return front_of(map(finisher.solution, trees), self._problem, log_probability)

    def _evolve_terms(
        self, state: TreeState, rng: np.random.Generator, run: Run
    ) -> tuple[TreeState, Record]:
        logistic, record = self._logistic.step(state.logistic, rng, run)
        # One cycle more, and the logistic search would consult a guide of its own.
        is_last = logistic.cycle >= TERM_CYCLES
        is_over = is_last or logistic.idle >= TERM_PATIENCE or logistic.stage != "labels"
        following = replace(state, logistic=logistic, stage="labels" if is_over else "terms")
        return following, replace(record, stage="terms")

    def _next_stage(self, state: TreeState, tree: Twig, run: Run) -> TreeState:
        ground = self._ground(state, run)
        tariff = Tariff(ground, ground.bench.prices.node)
        rivals = [pruning.tree for pruning in prunings(ground, tree)]
        if state.stage == "labels" and state.grown is not None:
            rivals.append(state.grown)
        tree = min(rivals, key=tariff.cost)
        anew = TreeState(state.seed, "terms", state.logistic, grown=tree)
        if state.stage == "columns" and self._space.atoms.formulas:
            return anew
        if state.stage == "labels" and self._guide_wins(anew, tariff.cost(tree), run):
            return replace(anew, stage="guide", is_guided=True)
        return replace(state, stage="finished", tree=tree)

    def _guide_wins(self, state: TreeState, cost: float, run: Run) -> bool:
        """Whether the guide predicts the labels better than a tree of that cost explains them."""
        if self._problem.n_rows > min(guide.MOST_ROWS, self._sample_size):
            return False
        labelled = self._labelled(state.seed)
        # The cost prices the classes' shares, which a held-out likelihood gets almost free.
        blank = labelled.leaf_of(labelled.rows)
        explained = blank.loss - cost - labelled.row_losses(blank, labelled.rows).sum()
        return self._guide(state, run)[1] >= explained + GUIDE_MUST_WIN_BY

    def _ground(self, state: TreeState, run: Run) -> Ground:
        return self._guide(state, run)[0] if state.is_guided else self._labelled(state.seed)

    def _labelled(self, seed: int) -> Ground:
        """The rows that confirm splits: all, or several samples' worth."""
        if self._confirming is None:
            problem, size = self._problem, self._sample_size * _CONFIRMING_SAMPLES
            if size < problem.n_rows:
                problem = problem.take(problem.sample_rows(size, np.random.default_rng([seed, 0])))
            self._confirming = self._on_labels(problem)
        return self._confirming

    def _on_labels(self, problem: Problem) -> Ground:
        prices = Prices(length=1.0, node=NODE_PRICE_A_ROW * problem.weights.sum(), pair=0.0)
        return Ground(Workbench.of_labels(problem, self._space, prices), problem.n_rows)

    def _guide(self, state: TreeState, run: Run) -> tuple[Ground, float]:
        if self._guided is None:
            bench, rng = self._labelled(state.seed).bench, np.random.default_rng([state.seed, 1])
            advice = guide.consult(bench, self._problem, _terms(state), rng, run)
            proba = advice.targets.proba**SHARPEN
            proba = proba / proba.sum(axis=0) * (1 - SMOOTH) + SMOOTH / len(proba)
            targets = Targets(proba, advice.targets.weights * GUIDE_WEIGHT)
            bench = Workbench(advice.data, targets, self._space, GUIDE_PRICES)
            self._guided = Ground(bench, self._problem.n_rows), advice.held_out_log_likelihood
        return self._guided


def _terms(state: TreeState) -> tuple[Formula, ...]:
    return () if state.logistic.draft is None else state.logistic.draft.terms


def _ideas(state: TreeState) -> tuple[Formula, ...]:
    return tuple(term for term in _terms(state) if not is_atom(term))


def _smaller(ground: Ground, tree: Twig) -> list[Twig]:
    """The tree, and prunings of it whose sizes lie some way apart."""
    trees = [tree]
    for pruning in islice(prunings(ground, tree), 1, None):
        if pruning.tree.size <= trees[-1].size * (1 - _FRONT_STRIDE):
            trees.append(pruning.tree)
    return trees
