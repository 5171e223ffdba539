"""The rows and folds on which GAP's generations are scored."""

import numpy as np

from evofeat.arrays import Floats
from evofeat.classic.gap.fitness.candidates import Candidates
from evofeat.classic.gap.fitness.validation import FitnessSettings, Validator
from evofeat.search.folds import FoldPlan
from evofeat.search.problem import Problem
from evofeat.search.run import Run

_SCREENING_FOLDS = 2
"""Every row of a sample is still tested once, at a ninth of the cost of ten folds."""

_SAMPLES_TO_CONFIRM_ON = 8


class Fitness:
    """Scores candidates. A stage's best is decided on rows and folds that its seed fixes.

    Those are all the rows, unless there are more than `sample_size`. Then each generation is
    screened on a new sample, and only its best are confirmed on the stage's larger one.
    """

    def __init__(
        self, problem: Problem, plan: FoldPlan, settings: FitnessSettings, sample_size: int | None
    ) -> None:
        self._problem, self._plan, self.settings = problem, plan, settings
        self._sample_size = min(sample_size or problem.n_rows, problem.n_rows)
        self._latest: tuple[tuple[int, int, Run], Validator] | None = None

    @property
    def samples(self) -> bool:
        return self._sample_size < self._problem.n_rows

    @property
    def can_redraw(self) -> bool:
        return self._plan.fixed is None or self.samples

    def confirm(self, candidates: Candidates, width: int, seed: int, run: Run) -> Floats:
        """Scores on the rows and folds of `seed`, for candidates of at most `width` features."""
        if self._latest is None or self._latest[0] != (seed, width, run):
            self._latest = None  # Frees its caches before the next are made.
            size = _SAMPLES_TO_CONFIRM_ON * self._sample_size
            validator = self._validator(self._plan, size, width, np.random.default_rng(seed), run)
            self._latest = (seed, width, run), validator
        return _scores(self._latest[1], candidates)

    def screen(
        self, candidates: Candidates, width: int, rng: np.random.Generator, run: Run
    ) -> Floats:
        plan = FoldPlan(_SCREENING_FOLDS, self._plan.fixed)
        return _scores(self._validator(plan, self._sample_size, width, rng, run), candidates)

    def _validator(
        self, plan: FoldPlan, size: int, width: int, rng: np.random.Generator, run: Run
    ) -> Validator:
        return Validator(*plan.draw_sample(self._problem, size, rng), self.settings, width, run)


def _scores(validator: Validator, candidates: Candidates) -> Floats:
    scores = validator.scores(candidates)
    validator.require_some_score(scores)
    return scores
