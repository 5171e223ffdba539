"""GAP's champion as a model, fitted on all the rows."""

from collections.abc import Mapping
from typing import cast

import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats
from evofeat.classic.column_store import feature_levels
from evofeat.classic.gap.fitness.candidate_store import informative
from evofeat.classic.gap.fitness.validation import FitnessSettings
from evofeat.classic.gap.learners.foreign import ForeignKind
from evofeat.classic.gap.learners.kinds import LearnerKind
from evofeat.classic.gap.search import Champion
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.formula.simplify import simplify
from evofeat.model.model import Solution
from evofeat.model.scorers.tree import Cut, Node, Tree
from evofeat.rounding import short_between
from evofeat.search.problem import Problem


def solution_of(
    champion: Champion, problem: Problem, settings: FitnessSettings, smoothing: float
) -> Solution:
    features = tuple(map(simplify, informative(problem, settings.fills, champion.features)))
    kind = settings.learners[champion.learner]
    return fit_features(features, kind, problem, settings.fills, smoothing)


def fit_features(
    features: tuple[Formula, ...],
    kind: LearnerKind | ForeignKind,
    problem: Problem,
    fills: Mapping[int, float],
    smoothing: float = 0.0,
) -> Solution:
    values = Evaluator(problem.data, fills).matrix(features)
    n_levels = feature_levels(problem, features)
    scorer = kind.fit(values, n_levels, problem.labels, problem.n_classes, problem.weights)
    if kind.grows_trees:
        scorer = _with_short_thresholds(cast(Tree, scorer), features, values).smoothed(smoothing)
    needed = {c for formula in features for c in formula.columns()}
    return Solution(features, scorer, {c: v for c, v in fills.items() if c in needed})


def _with_short_thresholds(tree: Tree, features: tuple[Formula, ...], values: Floats) -> Tree:
    """A formula's values have all 17 digits. No training row changes sides."""
    distinct = {f: np.unique(values[:, f]) for f in tree.used_features() if features[f].args}

    def shortened(node: Node) -> Node:
        if not isinstance(node.test, Cut) or node.test.feature not in distinct:
            return node
        column = distinct[node.test.feature]
        above = np.searchsorted(column, node.test.threshold, side="right")
        threshold = short_between(float(column[above - 1]), float(column[above]))
        return replace(node, test=Cut(node.test.feature, threshold))

    return Tree(tuple(map(shortened, tree.nodes)))
