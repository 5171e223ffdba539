"""A committee whose probabilities stand in for the labels of a small table.

A few hundred noisy labels cannot tell a good term from a lucky one. The committee averages that
luck away, and can label any number of rows made up near the real ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from evofeat.arrays import Floats, Ints
from evofeat.fitness.folds import assign_folds
from evofeat.fitness.problem import Problem
from evofeat.formula.formula import Formula, apply, constant
from evofeat.learners.logistic import Targets, likelihood
from evofeat.search.evo.advisers import Adviser, forest_adviser, ridge_adviser
from evofeat.search.evo.kernel_adviser import kernel_adviser, squared_distances
from evofeat.search.evo.opening import affordable_atoms, with_strongest_atoms
from evofeat.search.evo.workbench import Workbench
from evofeat.search.run import Run

MOST_ROWS = 5000
"""A larger table's own labels are guide enough."""

_MADE_UP_ROWS = 1200
_SHARE_OF_OWN_LABEL = 0.2
_N_FOLDS = 40
_LONG_TAIL_SKEW = 1.0
_MOST_ATOMS = 300
_PULL_TO_EQUAL_VOTES = 15.0
_NEIGHBOURS = 4
_CHANCE_OF_A_STRANGER = 0.1
_REACH = 0.6
_SPREAD = 0.5
_CHANCE_TO_BORROW_A_CELL = 0.1


@dataclass(frozen=True)
class Guide:
    """The real rows and then the made-up ones, with the committee's probabilities.

    The weights sum to 1. `held_out_log_likelihood` is that of the real labels under the advisers
    that use no formula, and so owe nothing to the search.
    """

    data: Floats
    targets: Targets
    held_out_log_likelihood: float


def consult(
    bench: Workbench,
    problem: Problem,
    found: tuple[Formula, ...],
    rng: np.random.Generator,
    run: Run,
) -> Guide:
    """`bench` holds the problem's labels; `found` are the terms that a search on them chose."""
    folds = assign_folds(problem.labels, problem.groups, _N_FOLDS, rng)
    atoms = with_strongest_atoms(bench, bench.space.given, _MOST_ATOMS)
    evened = tuple(_without_skew(bench, atom) for atom in atoms)
    standardised = bench.standardiser(evened)
    forest, importances = forest_adviser(problem, standardised, folds, rng, run)

    def placed(data: Floats) -> Floats:
        # Distances should count an important column more than an idle one.
        return standardised(data) * importances**0.25

    affordable = len(bench.space.given) + affordable_atoms(bench)
    plain = evened[:affordable]
    advisers = [forest, kernel_adviser(problem, placed, folds, rng, run)]
    advisers.append(ridge_adviser(bench, plain, folds, run))
    factors, held_out_log_likelihood = _blend(advisers, bench.targets)
    evolved = tuple(dict.fromkeys([*found, *atoms[:affordable]]))
    if set(evolved) != set(plain):
        advisers.append(ridge_adviser(bench, evolved, folds, run))
        factors, _ = _blend(advisers, bench.targets)
    made_up, sources = _made_up_rows(problem, placed(problem.data), rng)
    run.check()
    data = np.asfortranarray(np.vstack([problem.data, made_up]))
    weights = np.concatenate([problem.weights, problem.weights[sources]])
    scores = np.tensordot(factors, [adviser.scores(data) for adviser in advisers], 1)
    proba = np.exp(np.maximum(scores - scores.max(axis=0), -50))
    proba /= proba.sum(axis=0)
    real = proba[:, : problem.n_rows]
    real += _SHARE_OF_OWN_LABEL * (bench.targets.proba - real)
    return Guide(data, Targets(proba, weights / weights.sum()), held_out_log_likelihood)


def _without_skew(bench: Workbench, atom: Formula) -> Formula:
    """The logarithm of a column of amounts with a long tail, which would dominate distances."""
    values, scaling = bench.values(atom), bench.scaling(atom)
    if not atom.is_column or scaling.lower < 0 or bench.shares @ values**3 < _LONG_TAIL_SKEW:
        return atom
    return apply("log", apply("add", atom, constant(scaling.centre / 4)))


def _blend(advisers: list[Adviser], targets: Targets) -> tuple[Floats, float]:
    """A factor on each adviser's scores, and the held-out log likelihood of their sum."""
    scores = np.array([adviser.held_out for adviser in advisers])
    calibrations = np.concatenate([_stack(own[None], targets, pull=0.01)[0] for own in scores])
    votes, log_likelihood = _stack(
        scores * calibrations[:, None, None], targets, _PULL_TO_EQUAL_VOTES
    )
    return votes * calibrations, log_likelihood


def _stack(scores: Floats, targets: Targets, pull: float) -> tuple[Floats, float]:
    equal = np.full(len(scores), 1 / len(scores))

    def loss(votes: Floats) -> tuple[float, Floats]:
        fit = likelihood(np.tensordot(votes, scores, 1), targets)
        slopes = np.tensordot(scores, (targets.proba - fit.softmax) * fit.trust, 2)
        apart = votes - equal
        return pull * apart @ apart / 2 - fit.log, pull * apart - slopes

    bounds = [(0, None)] * len(scores)
    votes = minimize(loss, equal, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-4).x
    return votes, likelihood(np.tensordot(votes, scores, 1), targets).log


def _made_up_rows(
    problem: Problem, points: Floats, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Rows on the way from a real row to a neighbour, and the real row that each starts from.

    Each also steps along the direction to another neighbour: new rows lie around the training
    rows, not only between them.
    """
    n_rows, data = problem.n_rows, problem.data
    sources = rng.permutation(max(n_rows, _MADE_UP_ROWS))[:_MADE_UP_ROWS] % n_rows
    partners, others = _two_neighbours(points, sources, rng)
    strangers = rng.random(_MADE_UP_ROWS) < _CHANCE_OF_A_STRANGER
    partners[strangers] = rng.integers(n_rows, size=strangers.sum())
    start, end = data[sources], data[partners]
    way = rng.random((_MADE_UP_ROWS, 1)) * _REACH
    with np.errstate(all="ignore"):
        aside = rng.normal(0, _SPREAD, way.shape) * (data[others] - start)
        moved = (start + way * (end - start) + aside).clip(
            np.fmin.reduce(data), np.fmax.reduce(data)
        )
    either = np.where(rng.random(start.shape) < way, end, start)
    rows = np.where(_is_discrete(problem) | np.isnan(moved), either, moved)
    return np.where(rng.random(rows.shape) < _CHANCE_TO_BORROW_A_CELL, end, rows), sources


def _two_neighbours(points: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of the rows, two draws from its nearest others, shape (2, rows)."""
    distinct, position = np.unique(rows, return_inverse=True)
    distances = squared_distances(points[distinct], points)
    distances[np.arange(len(distinct)), distinct] = np.inf
    count = min(_NEIGHBOURS, len(points) - 1)
    nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
    return nearest[position, rng.integers(count, size=(2, len(rows)))]


def _is_discrete(problem: Problem) -> np.ndarray:
    """The columns with nothing between their values: levels, and numbers that take only two."""
    data = problem.data
    lowest, highest = np.fmin.reduce(data), np.fmax.reduce(data)
    return (problem.n_levels > 0) | ~((lowest < data) & (data < highest)).any(axis=0)
