"""A decision tree that is evolved whole."""

from typing import Any

from evofeat.classic.genetic_tree.resizing import ResizingSearch
from evofeat.classic.genetic_tree.search import GeneticTreeSearch, GeneticTreeSettings
from evofeat.classic.genetic_tree.steady import SteadySearch
from evofeat.errors import warn
from evofeat.estimators.parameters import check_choice, check_count, check_number, check_smoothing
from evofeat.estimators.searching import SAMPLE_SIZE, Fit, SearchClassifier
from evofeat.formula.formula import column
from evofeat.model.model import Solution
from evofeat.search.problem import Problem

_POPULATION_SIZES = {"steady": 32, "shrink": 1000, "grow": 200}
_VALIDATION_FRACTIONS = {"steady": 0.0, "shrink": 0.3, "grow": 0.3}
_MOST_DEPTH = 50
_MOST_CONDITIONS = 16
_MOST_PENALTY = 1e6


class GeneticTreeClassifier(SearchClassifier):
    """A decision tree that is evolved whole, not grown greedily.

    It finds smaller trees than C4.5, and patterns in which no single column helps at first.

    Parameters
    ----------
    schedule : {"steady", "shrink", "grow"}, default="steady"
        "steady" keeps a pool of one size, in which each child competes with its parent on fit
        and size together. "shrink" blends random trees in a pool that dwindles, and counts
        only the rows that they classify correctly. "grow" does that in a pool that grows tenfold.
    population_size : int, optional
        The trees in the first pool. By default 32 for "steady", 1,000 for "shrink" and 200 for
        "grow".
    generations : int, optional
        In each, every tree has one child. By default "steady" stops when its best tree no
        longer improves, and the others change the pool's size by a tenth a generation.
    max_depth : int, default=12
        The most nodes that a row passes on its way to a leaf.
    max_conditions : int, default=3
        The most tests that one node joins by AND or by OR.
    size_penalty : float, default=1.0
        For "steady": multiplies the price of each leaf and test. More gives a smaller tree.
    second_chance : float, default=0.1
        The probability that a tree is spared when the weakest are culled.
    stop_at : int, default=10
        The final choice is among this many of the fittest trees. "shrink" stops at that size.
    validation_fraction : float, optional
        The share of the rows that is kept out of the search, for the final choice. By default
        0 for "steady" and 0.3 for the others. The leaves are then fitted on all rows.
    smoothing : float, default=0.0
        Imagined rows of each class that every leaf of the final tree gets, so that none is
        certain. 1 is Laplace's rule.
    class_weight : dict or "balanced", optional
        A weight for each class, rescaled to a mean of 1 over the rows.
    sample_size : int or None, default=10000
        With more rows than this, each step works on a new sample of this size, and trees are
        confirmed on five times as many. None uses all rows throughout.
    max_time : float, optional
        Seconds after which the search stops with the best tree so far.
    checkpoint : path, optional
        A file in which the search is saved as it goes, and from which it resumes.
    n_jobs : int, default=-1
        Threads; -1 is one for each core. The model does not depend on it.
    random_state : int, numpy.random.Generator or RandomState, optional
        One seed gives one model.
    verbose : int, default=0
        Above 0, each step prints a line to standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    formulas_ : list of str
        The columns that the tree tests.
    size_ : int
        The tree's nodes, plus each further condition in a node.
    n_numbers_ : int
        Its thresholds.
    history_ : list of dict
        For each step: the schedule, the pool's best and mean fitness, the trees scored, and the
        seconds. For "steady", two steps make the first pool and each later one is 100
        generations; fitness is minus the cost for each row. For the others a step is one
        generation, and fitness is the training accuracy.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Present when the columns had names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> GeneticTreeClassifier(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    _method = "genetic-tree"

    def __init__(
        self,
        schedule: str = "steady",
        *,
        population_size: int | None = None,
        generations: int | None = None,
        max_depth: int = 12,
        max_conditions: int = 3,
        size_penalty: float = 1.0,
        second_chance: float = 0.1,
        stop_at: int = 10,
        validation_fraction: float | None = None,
        smoothing: float = 0.0,
        class_weight: Any = None,
        sample_size: int | None = SAMPLE_SIZE,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.schedule = schedule
        self.population_size = population_size
        self.generations = generations
        self.max_depth = max_depth
        self.max_conditions = max_conditions
        self.size_penalty = size_penalty
        self.second_chance = second_chance
        self.stop_at = stop_at
        self.validation_fraction = validation_fraction
        self.smoothing = smoothing
        self.class_weight = class_weight
        self.sample_size = sample_size
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_choice("schedule", self.schedule, _POPULATION_SIZES)
        if self.population_size is not None:
            check_count("population_size", self.population_size, 2)
        if self.generations is not None:
            check_count("generations", self.generations, 1)
        check_count("max_depth", self.max_depth, 1, _MOST_DEPTH)
        check_count("max_conditions", self.max_conditions, 1, _MOST_CONDITIONS)
        check_number("size_penalty", self.size_penalty, 0, _MOST_PENALTY)
        check_number("second_chance", self.second_chance, 0, 1)
        check_smoothing(self.smoothing)
        check_count("stop_at", self.stop_at, 1)
        if self.validation_fraction is not None:
            check_number("validation_fraction", self.validation_fraction, 0, 0.95)

    def _solve(self, fit: Fit) -> Solution:
        problem = fit.training.problem
        search = self._search(problem)
        outcome = fit.drive(search)
        if outcome.ending == "out of time" and not outcome.state.pool:
            warn("Time ran out before the first tree, so the model is one leaf. Allow more time.")
        tree = search.final_tree(outcome.state).smoothed(self.smoothing)
        return Solution(tuple(map(column, range(problem.n_columns))), tree)

    def _search(self, problem: Problem) -> GeneticTreeSearch:
        fraction = self.validation_fraction
        if fraction is None:
            fraction = _VALIDATION_FRACTIONS[self.schedule]
        settings = GeneticTreeSettings(
            schedule=self.schedule,
            population_size=int(self.population_size or _POPULATION_SIZES[self.schedule]),
            generations=None if self.generations is None else int(self.generations),
            max_depth=int(self.max_depth),
            max_conditions=int(self.max_conditions),
            size_penalty=float(self.size_penalty),
            second_chance=float(self.second_chance),
            stop_at=int(self.stop_at),
            validation_fraction=float(fraction),
            sample_size=self.sample_size,
        )
        search = SteadySearch if self.schedule == "steady" else ResizingSearch
        return search(problem, settings)
