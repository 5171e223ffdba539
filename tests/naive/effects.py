"""A sum of effects, one row at a time, as docs/model-file.md states it."""

import math

import numpy as np

from evofeat.formula.evaluate import Evaluator
from evofeat.model.scorers.additive import Curve, Steps


def _value(formula, row):
    return Evaluator(row[None]).values(formula)[0]


def _columns(formula):
    if formula.op != "missing":
        yield from [formula.index] if formula.is_column else ()
        for operand in formula.args:
            yield from _columns(operand)


def added(effect, formula, special, row):
    if effect.otherwise:
        formula, flag = formula.args
        if row[flag.args[0].index] != flag.args[1].value:
            return effect.otherwise.adds
    value, shape = _value(formula, row), effect.shape
    for code in effect.codes:
        if value == code.value:
            return code.entry.adds
    if any(math.isnan(row[c]) or row[c] in special.get(c, ()) for c in _columns(formula)):
        return effect.missing.adds if effect.missing else 0.0
    if isinstance(shape, Steps):
        return shape.entries[sum(value >= cut for cut in shape.cuts)].adds
    if not isinstance(shape, Curve):
        found = [e.adds for g, e in zip(shape.groups, shape.entries, strict=True) if value in g]
        return found[0] if found else 0.0
    for i in range(len(shape.at) - 1):
        if shape.at[i] <= value <= shape.at[i + 1]:
            share = (value - shape.at[i]) / (shape.at[i + 1] - shape.at[i])
            ends = np.array([entry.adds for entry in shape.entries[i : i + 2]])
            return (1 - share) * ends[0] + share * ends[1]
    return shape.entries[0 if value < shape.at[0] else -1].adds


def scores(solution, row):
    scorer = solution.scorer
    total = np.array(scorer.intercepts)
    for effect in scorer.effects:
        total = total + added(effect, solution.features[effect.feature], scorer.special, row)
    return total
