"""A committee whose probabilities stand in for the labels of a small table.

A few hundred noisy labels cannot tell a good term from a lucky one. The committee averages that
luck away, and can label any number of rows made up near the real ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.logistic import Targets
from evofeat.formula.formula import Formula, apply, constant
from evofeat.search.evo.opening import affordable_atoms, with_strongest_atoms
from evofeat.search.evo.teacher.advisers import Placer, forest_adviser, ridge_adviser
from evofeat.search.evo.teacher.blending import blended, calibrated
from evofeat.search.evo.teacher.kernel_adviser import gaussian_adviser, laplace_adviser
from evofeat.search.evo.teacher.made_up import made_up_rows
from evofeat.search.evo.workbench import Workbench
from evofeat.search.folds import assign_folds
from evofeat.search.problem import Problem
from evofeat.search.run import Run

MOST_ROWS = 5000
"""A larger table's own labels are guide enough."""

_SHARE_OF_OWN_LABEL = 0.2
_MOST_FURTHER_WEIGHT_OF_A_REAL_ROW = 5.0
_N_FOLDS = 40
_LONG_TAIL_SKEW = 1.0
_MOST_ATOMS = 300
_LEAD_OF_HALF_DETAIL = 0.07
"""In nats a row, of the committee over plain logistic regression."""


@dataclass(frozen=True)
class Guide:
    """The real rows and then the made-up ones, with the committee's probabilities.

    The weights sum to 1. `held_out_log_likelihood` is that of the real labels under the advisers
    that use no formula, and so owe nothing to the search. `detail`, from 0 to 1, grows with their
    lead over plain logistic regression: without a lead, the committee's finer points are noise.
    """

    data: Floats
    targets: Targets
    held_out_log_likelihood: float
    detail: float


class _Committee(NamedTuple):
    scores: Callable[[Floats], Floats]
    placed: Placer
    held_out_log_likelihood: float
    lead: float


def consult(
    bench: Workbench,
    problem: Problem,
    found: tuple[Formula, ...],
    rng: np.random.Generator,
    run: Run,
) -> Guide:
    """`bench` holds the problem's labels; `found` are the terms that a search on them chose."""
    committee = _convene(bench, problem, found, rng, run)
    detail = committee.lead / (committee.lead + _LEAD_OF_HALF_DETAIL)
    made_up, sources = made_up_rows(problem, committee.placed(problem.data), rng)
    run.check()
    data = np.asfortranarray(np.vstack([problem.data, made_up]))
    real_weights = problem.weights * (1 + _MOST_FURTHER_WEIGHT_OF_A_REAL_ROW * detail)
    weights = np.concatenate([real_weights, problem.weights[sources]])
    scores = committee.scores(data)
    proba = np.exp(np.maximum(scores - scores.max(axis=0), -50))
    proba /= proba.sum(axis=0)
    real = proba[:, : problem.n_rows]
    real += _SHARE_OF_OWN_LABEL * (bench.targets.proba - real)
    targets = Targets(proba, weights / weights.sum())
    return Guide(data, targets, committee.held_out_log_likelihood, detail)


def _convene(
    bench: Workbench,
    problem: Problem,
    found: tuple[Formula, ...],
    rng: np.random.Generator,
    run: Run,
) -> _Committee:
    folds = assign_folds(problem.labels, problem.groups, _N_FOLDS, rng)
    atoms = with_strongest_atoms(bench, bench.space.given, _MOST_ATOMS)
    evened = tuple(_without_skew(bench, atom) for atom in atoms)
    standardised = bench.standardiser(evened)
    forest, importances = forest_adviser(problem, standardised, folds, rng, run)

    # Distances should count an important column more than an idle one.
    def placed(data: Floats, power: float = 0.25) -> Floats:
        return standardised(data) * importances**power

    affordable = len(bench.space.given) + affordable_atoms(bench)
    advisers = [
        ridge_adviser(bench, evened[:affordable], folds, run),
        forest,
        gaussian_adviser(problem, placed, folds, rng, run),
        laplace_adviser(problem, partial(placed, power=0.6), folds, rng, run),
    ]
    members = [calibrated(adviser, bench.targets) for adviser in advisers]
    whole = unevolved = blended(members, bench.targets)
    lead = max(unevolved.log_likelihood - members[0].log_likelihood, 0) / problem.weights.sum()
    evolved = tuple(dict.fromkeys([*found, *atoms[:affordable]]))
    if set(evolved) != set(evened[:affordable]):
        members.append(calibrated(ridge_adviser(bench, evolved, folds, run), bench.targets))
        whole = blended(members, bench.targets)
    return _Committee(whole.adviser.scores, placed, unevolved.log_likelihood, float(lead))


def _without_skew(bench: Workbench, atom: Formula) -> Formula:
    """The logarithm of a column of amounts with a long tail, which would dominate distances."""
    values, scaling = bench.values(atom), bench.scaling(atom)
    if not atom.is_column or scaling.lower < 0 or bench.shares @ values**3 < _LONG_TAIL_SKEW:
        return atom
    return apply("log", apply("add", atom, constant(scaling.centre / 4)))
