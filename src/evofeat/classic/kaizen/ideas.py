"""Kaizen Programming's ideas: drawing them, varying them, and telling them apart."""

from collections.abc import Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.cart.cuts import are_apart
from evofeat.classic.columns import Rows, Words
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.formula.simplify import simplify
from evofeat.jit.compiled import entry, inlined
from evofeat.limits import MAX_FORMULA_NODES
from evofeat.search.variation import Primitives, pick, random_position, replace_subtree, subtree

OPERATORS = (
    *("add", "sub", "mul", "div", "hypot", "max", "min", "mean2", "mean3"),
    *("log", "sqrt", "neg", "sin", "cos", "tan", "tanh", "square", "cube", "sigmoid"),
)
MAX_DEPTH = 10
CONSTANT = 0
"""The key of an idea that has one value on all rows."""

_CROSSOVER_CHANCE = 0.2
_FIRST_DEPTHS = (1, 2)
_MUTATION_DEPTHS = (0, 1, 2)
_ROWS_TO_TRIM_ON = 2000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def random_team(primitives: Primitives, size: int, rng: np.random.Generator) -> tuple[Formula, ...]:
    return tuple(primitives.ramped(_FIRST_DEPTHS, rng) for _ in range(size))


def variation(team: Sequence[Formula], primitives: Primitives, rng: np.random.Generator) -> Formula:
    """Any idea of the team, sometimes crossed with another, and always mutated."""
    idea = pick(team, rng)
    if rng.random() < _CROSSOVER_CHANCE:
        donor = pick(team, rng)
        idea = _grafted(idea, subtree(donor, random_position(donor, rng)), rng)
    return _grafted(idea, primitives.ramped(_MUTATION_DEPTHS, rng), rng)


def _grafted(idea: Formula, branch: Formula, rng: np.random.Generator) -> Formula:
    child = replace_subtree(idea, random_position(idea, rng), branch)
    return child if child.depth <= MAX_DEPTH and child.size <= MAX_FORMULA_NODES else idea


def order_keys(values: Floats, order: Rows, slots: Ints) -> list[int]:
    """A key for each of the slots that is equal where a tree cannot tell two columns apart.

    Those rank the rows alike, or in reverse. `values` and `order` are as in `Columns`.
    """
    keys = np.empty(len(slots), np.uint64)
    _hash_orders(values, order, slots, keys)
    return keys.tolist()


@entry
def _hash_orders(values: Floats, order: Rows, slots: Ints, keys: Words) -> None:
    """Sum a random number of each row times its rank. Ties share a rank; the missing have none."""
    for position, slot in enumerate(slots):
        ranked = salts = missing = rank = np.uint64(0)
        previous = values[slot, order[slot, 0]]
        for row in order[slot]:
            value, salt = values[slot, row], _salt(row)
            if np.isnan(value):
                missing += salt * _MIXER
                continue
            rank += np.uint64(are_apart(previous, value))
            ranked, salts, previous = ranked + rank * salt, salts + salt, value
        keys[position] = min(ranked, rank * salts - ranked) + (missing if salts else np.uint64(0))


@inlined
def _salt(row: int) -> np.uint64:
    mixed = (np.uint64(row) + np.uint64(1)) * _MIXER
    mixed = (mixed ^ (mixed >> np.uint64(32))) * _MIXER
    return mixed ^ (mixed >> np.uint64(29))


def trimmed(ideas: Sequence[Formula], data: Floats) -> list[Formula]:
    """The ideas without the operations that leave the order of the rows as it is.

    To a tree, `tanh(a / b)` is `a / b`, and `max(a, b)` is `a` if `a` is always the larger.
    """
    every_row, some_rows = Evaluator(data), Evaluator(data[:: 1 + len(data) // _ROWS_TO_TRIM_ON])
    pairs = [(idea, _trim(idea, some_rows)) for idea in map(simplify, ideas)]
    return [
        short if short == idea or _key(short, every_row) == _key(idea, every_row) else idea
        for idea, short in pairs
    ]


def _trim(idea: Formula, evaluator: Evaluator) -> Formula:
    key, position = _key(idea, evaluator), 0
    while position < idea.size:
        operands = sorted(arg for arg in subtree(idea, position).args if not arg.is_constant)
        shorter = (replace_subtree(idea, position, operand) for operand in operands)
        alike = next((formula for formula in shorter if _key(formula, evaluator) == key), None)
        idea, position = (idea, position + 1) if alike is None else (alike, 0)
    return idea


def _key(idea: Formula, evaluator: Evaluator) -> int:
    values = evaluator.matrix([idea]).T
    return order_keys(values, values.argsort().astype(np.uint32), np.arange(1))[0]
