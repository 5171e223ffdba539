"""Proposing rules such as `(age > 60) * (sex == "f")`, which are 1 where all conditions hold.

Chance would hardly ever hit on three conditions at once, so rules are grown greedily.
"""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from evofeat.formula.formula import Formula, apply
from evofeat.search.evo.conditions import Conditions
from evofeat.search.evo.rule_scan import Binned, Residuals, grow_rule
from evofeat.search.evo.templates import RULE_OPERATORS
from evofeat.search.evo.workbench import Fitted, Workbench

_MOST_CONDITIONS = 4
_STARTS = 6
_CHANCE_TO_IGNORE_THE_MODEL = 1 / 3
_TYPICAL_VARIANCE = 0.1


def propose_rules(
    bench: Workbench, model: Fitted, atoms: Sequence[Formula], rng: np.random.Generator
) -> list[Formula]:
    """Rules on the atoms that follow some class's residuals, each from a random first condition."""
    if not set(bench.space.operators) >= RULE_OPERATORS:
        return []
    offered = [each for each in map(bench.conditions, atoms) if len(each.below)]
    if len(offered) < 2:
        return []
    bins = np.column_stack([each.bins for each in offered])
    binned = Binned(bins, np.array([each.may_be_low for each in offered]))
    found: list[list[list[int]]] = []
    for _ in range(_STARTS):
        first = _random_condition(offered, rng)
        rules, gains = grow_rule(binned, _residuals(bench, model, rng), first, _MOST_CONDITIONS)
        found += [
            sorted(rules[k, : k + 1].tolist()) for k in 1 + np.flatnonzero(np.diff(gains) > 0)
        ]
    return [_formula(offered, rule) for rule in found]


def _random_condition(offered: list[Conditions], rng: np.random.Generator) -> tuple[int, int, bool]:
    feature = int(rng.integers(len(offered)))
    is_above = rng.random() < 0.5 or not offered[feature].may_be_low
    return feature, int(rng.integers(len(offered[feature].below))), is_above


def _residuals(bench: Workbench, model: Fitted, rng: np.random.Generator) -> Residuals:
    """Those of one class: under the model, or under none, for a rule that may replace terms."""
    posterior, targets = model.posterior, bench.targets
    label = rng.choice(np.flatnonzero(posterior.active[:, 0]))
    proba, weights = posterior.likelihood.softmax[label], posterior.likelihood.trust
    if rng.random() < _CHANCE_TO_IGNORE_THE_MODEL:
        proba, weights = targets.proba[label] @ bench.shares, targets.weights
    slopes = (targets.proba[label] - proba) * weights
    curvatures = (proba * (1 - proba) + 1e-9) * weights
    ridge = float(posterior.prior.precision * _TYPICAL_VARIANCE)
    return Residuals(np.column_stack([slopes, curvatures]), float(curvatures.sum()), ridge)


def _formula(offered: list[Conditions], rule: list[list[int]]) -> Formula:
    tests = (offered[feature].formula(cut, bool(is_above)) for feature, cut, is_above in rule)
    return reduce(partial(apply, "mul"), tests)
