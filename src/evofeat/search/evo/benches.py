"""The rows on which the linear search works: labelled ones, samples of them, or the guide's."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from evofeat.fitting.logistic import Targets
from evofeat.formula.formula import Formula
from evofeat.search.evo.space import Space
from evofeat.search.evo.teacher.teach import teach
from evofeat.search.evo.workbench import Fitted, Prices, Workbench
from evofeat.search.problem import Problem
from evofeat.search.run import Run

SOFTENING = 1.2
"""The guide's scores are divided by this, so that rows far from a boundary also teach."""

GUIDE_PRECISION = 4.0
# The weight of all the guide's rows, against which a term's price is set. More real rows, and more
# detail, make its finer points worth following.
_LEAST_GUIDE_WEIGHT = 1000.0
_GUIDE_WEIGHT_OF_DETAIL = 8000.0
_GUIDE_WEIGHT_A_ROW = 10.0
_GUIDE_PRICES = Prices(length=0.8, node=1.35, pair=0.0)
# A step fitted to smooth probabilities follows their accidents. Only the labels may ask for one.
_STEPS = ("gt", "ge", "lt", "le")
_GUIDE_MUST_WIN_BY = 4.0
_GAIN_BEYOND_LUCK = 15.0
# On a large table nearly anything is significant, so a node must also matter.
_NODE_PRICE_A_ROW = 3e-5
# Tight clipping steadies a model of many terms, but would bend an exact rule.
_RULE_MARGIN = 0.25
_CONFIRMING_SAMPLES = 10


class Benches:
    """Each is made from the `seed` when first needed, and so alike in a resumed search."""

    def __init__(self, problem: Problem, space: Space, sample_size: int | None, seed: int) -> None:
        self._problem = problem
        self._space = space
        self._sample_size = sample_size or problem.n_rows
        self._seed = seed
        self._guide: tuple[Workbench, float] | None = None

    @cached_property
    def labelled(self) -> Workbench:
        """The rows that confirm moves: all, or a few samples' worth, and fewer for many classes."""
        size = self._sample_size * max(1, _CONFIRMING_SAMPLES // self._problem.n_classes)
        rows = self._some_rows(size, np.random.default_rng([self._seed, 0]))
        node_price = _NODE_PRICE_A_ROW * rows.weights.sum()
        return Workbench.of_labels(
            rows, self._space, Prices(1.0, node_price, node_price), margin=_RULE_MARGIN
        )

    def sample(self, rng: np.random.Generator) -> Workbench:
        """New rows to screen proposals on; on a small table, `labelled` itself."""
        if self._problem.n_rows <= self._sample_size:
            return self.labelled
        rows = self._some_rows(self._sample_size, rng)
        share = rows.n_rows / self.labelled.n_rows
        prices = Prices(*(price * share for price in self.labelled.prices))
        return Workbench.of_labels(rows, self._space, prices, margin=_RULE_MARGIN)

    def guide_beats(self, model: Fitted, run: Run) -> bool:
        """Whether the committee predicts the labels better than the model explains them."""
        fitted = model.posterior.likelihood.log
        blank = self.labelled.fit(self.labelled.fresh_draft(()))
        gain = max(fitted - blank.posterior.likelihood.log, 1.0)
        length = sum(map(self._space.length, model.terms))
        # On new rows a model loses about a nat a coefficient, and up to the length of its terms:
        # less where they gain so much that any sample would have chosen them.
        luck = length * min(1.0, _GAIN_BEYOND_LUCK * length / gain)
        explained = fitted - float(model.posterior.active.sum()) - luck
        return self.guide_lead(explained, model.terms, run) > 0

    def guide_lead(self, explained: float, anchor: tuple[Formula, ...], run: Run) -> float:
        """How far the committee is ahead of a log probability of the labels, less a margin."""
        if self._problem.n_rows > self._sample_size:
            return -np.inf
        return self._consulted(anchor, run)[1] - explained - _GUIDE_MUST_WIN_BY

    def guided(self, anchor: tuple[Formula, ...], run: Run) -> Workbench:
        return self._consulted(anchor, run)[0]

    def _consulted(self, anchor: tuple[Formula, ...], run: Run) -> tuple[Workbench, float]:
        if self._guide is None:
            rng = np.random.default_rng([self._seed, 1])
            advice = teach(self._problem, rng, run, (*self._space.given, *anchor))
            if advice is None:
                return self.labelled, -np.inf
            softened = advice.proba ** (1 / SOFTENING)
            targets = Targets(softened / softened.sum(axis=0), advice.weights)
            smooth = tuple(op for op in self._space.operators if op not in _STEPS)
            space = replace(self._space, operators=smooth or self._space.operators)
            bench = Workbench(advice.data, targets, space, _GUIDE_PRICES)
            self._guide = bench, advice.held_out_log_likelihood
        return self._guide

    def _some_rows(self, size: int, rng: np.random.Generator) -> Problem:
        problem = self._problem
        return problem if size >= problem.n_rows else problem.take(problem.sample_rows(size, rng))
