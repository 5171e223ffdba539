"""The values of flat formulas: exactly those that `Evaluator` gives.

It is a second evaluator because GAP makes thousands of formulas a second, and building a `Formula`
for each would cost more than fitting its trees.
"""

import math

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.gap.genotypes.flat import ADD, DIV, MUL, SUB, FlatFormulas
from evofeat.jit.compiled import entry, inlined
from evofeat.jit.intrinsics import multiply_add

_ROWS_IN_A_BLOCK = 512
_LARGEST_EXACT_QUOTIENT = 2.0**52


def tree_values(flat: FlatFormulas, trees: Ints, columns: Floats) -> Floats:
    """Shape (trees, rows), from `columns` of shape (columns, rows)."""
    values = np.empty((len(trees), columns.shape[1]))
    stack = np.empty((flat.depths[trees].max() + 1, _ROWS_IN_A_BLOCK))
    _evaluate(flat, trees, columns, stack, values)
    return values


@entry
def _evaluate(
    flat: FlatFormulas, trees: Ints, columns: Floats, stack: Floats, values: Floats
) -> None:
    for position, tree in enumerate(trees):
        for start in range(0, columns.shape[1], _ROWS_IN_A_BLOCK):
            count, top = min(_ROWS_IN_A_BLOCK, columns.shape[1] - start), -1
            for node in range(tree + flat.sizes[tree] - 1, tree - 1, -1):
                code = flat.codes[node]
                if code >= 0:
                    top += 1
                    _copy(columns[code, start:], stack[top], count)
                else:
                    top -= 1
                    _operate(code, stack[top + 1], stack[top], count)
            _copy(stack[0], values[position, start:], count)


@inlined
def _copy(source: Floats, target: Floats, count: int) -> None:
    for row in range(count):
        target[row] = source[row]


@inlined
def _operate(code: int, left: Floats, right: Floats, count: int) -> None:
    """The result takes the place of `right`."""
    for row in range(count):
        a, b = left[row], right[row]
        if code == ADD:
            value = a + b
        elif code == SUB:
            value = a - b
        elif code == MUL:
            value = a * b
        elif code == DIV:
            value = a / b
        else:
            value = _remainder(a, b)
        right[row] = value if abs(value) < math.inf else 0.0


@inlined
def _remainder(a: float, b: float) -> float:
    """C's `fmod`, to the bit, without its long division where the quotient is small enough."""
    quotient = np.floor(abs(a / b))
    if not quotient < _LARGEST_EXACT_QUOTIENT:
        return np.fmod(a, b)
    rest = multiply_add(-quotient, abs(b), abs(a))
    # The division may have rounded up to a whole number.
    return math.copysign(rest + abs(b) if rest < 0 else rest, a)
