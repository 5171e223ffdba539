"""Fitting the teacher, and having it label real and made-up rows.

A few hundred noisy labels cannot tell a good formula from a lucky one. The teacher averages that
luck away, and can label any number of rows made up near the real ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.outcomes.multinomial import Multinomial
from evofeat.search.evo.atoms import Atoms, find_atoms
from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.blending import blended, calibrated
from evofeat.search.evo.teacher.inputs import (
    Inputs,
    column_ranks,
    indicators,
    strongest,
    without_skew,
)
from evofeat.search.evo.teacher.kernels import gaussian_member, laplace_member
from evofeat.search.evo.teacher.made_up import made_up_rows
from evofeat.search.evo.teacher.members import TeacherMember, forest_member, logistic_member
from evofeat.search.folds import assign_folds
from evofeat.search.problem import Problem
from evofeat.search.run import Run


@dataclass(frozen=True)
class TaughtRows:
    """The real rows and then the made-up ones, with the teacher's `proba`, shape (classes, rows).

    The `weights` add up to the number of labels that a search may take these rows to be worth.
    `held_out_log_likelihood` is that of the real labels under the members that use no formula,
    and so owe nothing to a search. `lead` is how much of it, in nats a row, plain logistic
    regression lacks: without a lead, the teacher's finer points are noise.
    """

    data: Floats
    proba: Floats
    weights: Floats
    held_out_log_likelihood: float
    lead: float


class _Members(NamedTuple):
    """Logistic regression is the first member. `points` are the rows, for finding neighbours."""

    members: list[TeacherMember]
    atoms: list[Formula]
    points: Floats


def teach(
    problem: Problem, rng: np.random.Generator, run: Run, found: Sequence[Formula] = ()
) -> TaughtRows | None:
    """None if the table is too large to need a teacher, or has nothing to teach.

    One more member is a logistic regression with the `found` formulas.
    """
    if problem.n_rows > tuning.MOST_ROWS:
        return None
    atoms, ranks = find_atoms(problem, tuning.MOST_INPUTS), column_ranks(problem)
    atoms = replace(atoms, formulas=sorted(atoms.formulas, key=lambda f: ranks[f.columns()[0]]))
    folds = assign_folds(problem.labels, problem.groups, tuning.N_FOLDS, rng)
    if not atoms.formulas or folds.max() < tuning.N_PARTS:
        return None
    fitted = _honestly_fitted(problem, atoms, folds, rng, run)
    labels = Multinomial(indicators(problem), problem.weights)
    members = [calibrated(member, labels) for member in fitted.members]
    blend = blended(members, labels)
    held_out, plain = (labels.at(each.held_out).log for each in (blend, members[0]))
    lead = max(held_out - plain, 0.0) / float(problem.weights.sum())
    if found:
        inputs = Inputs(list(dict.fromkeys([*found, *fitted.atoms])), problem, atoms.fills)
        members.append(calibrated(logistic_member(problem, inputs, folds, run), labels))
        blend = blended(members, labels)
    made_up, sources = made_up_rows(problem, fitted.points, rng)
    run.check()
    data = np.asfortranarray(np.vstack([problem.data, made_up]))
    scores = blend.scores(data)
    proba = np.exp(np.maximum(scores - scores.max(axis=0), -50))
    proba /= proba.sum(axis=0)
    real = proba[:, : problem.n_rows]
    real += tuning.SHARE_OF_OWN_LABEL * (labels.shares - real)
    return TaughtRows(data, proba, _weights(problem, sources, lead), held_out, lead)


def _honestly_fitted(
    problem: Problem, atoms: Atoms, folds: Ints, rng: np.random.Generator, run: Run
) -> _Members:
    """On a wide table the labels choose the inputs, which would flatter the members' own held-out
    scores. So there the choice and the fits are made again without each part of the rows.
    """
    count = max(problem.n_rows // tuning.ROWS_AN_INPUT, tuning.FEWEST_INPUTS)
    count = min(count, tuning.MOST_INPUTS)
    whole = _fitted(problem, atoms, count, folds, rng, run)
    parts = folds % tuning.N_PARTS
    for part in np.unique(parts) if len(atoms.formulas) > count else ():
        inside, outside = np.flatnonzero(parts != part), parts == part
        own_folds = np.unique(folds[inside], return_inverse=True)[1]
        without = _fitted(problem.take(inside), atoms, count, own_folds, rng, run)
        for member, other in zip(whole.members, without.members, strict=True):
            member.held_out[:, outside] = other.scores(problem.data[outside])
    return whole


def _fitted(
    problem: Problem, atoms: Atoms, count: int, folds: Ints, rng: np.random.Generator, run: Run
) -> _Members:
    chosen = strongest(atoms, problem, count)
    evened = without_skew(Inputs(chosen, problem, atoms.fills), problem.weights)
    inputs = Inputs(evened, problem, atoms.fills)
    forest, importances = forest_member(problem, inputs, folds, rng, run)
    mild, strong = importances**tuning.GAUSSIAN_POWER, importances**tuning.LAPLACE_POWER
    members = [
        logistic_member(problem, inputs, folds, run),
        forest,
        gaussian_member(problem, lambda data: inputs.read(data) * mild, folds, rng, run),
        laplace_member(problem, lambda data: inputs.read(data) * strong, folds, rng, run),
    ]
    return _Members(members, chosen, inputs.values * mild)


def _weights(problem: Problem, sources: Ints, lead: float) -> Floats:
    """More labels, and a larger lead, make the teacher's finer points worth following."""
    detail = lead / (lead + tuning.LEAD_OF_HALF_DETAIL)
    real = problem.weights * (1 + tuning.MOST_FURTHER_WEIGHT_OF_A_REAL_ROW * detail)
    weights = np.concatenate([real, problem.weights[sources]])
    total = tuning.LEAST_WEIGHT + tuning.WEIGHT_A_ROW * problem.weights.sum()
    return weights / weights.sum() * (total + tuning.WEIGHT_OF_DETAIL * detail)
