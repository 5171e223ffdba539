"""What the kernels of this package are built from: bit counts and random numbers."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from evofeat.jit.compiled import Function, kernel

Dice = NDArray[np.uint64]
"""Shape (1,): the state of a SplitMix64 generator, which is cheap to hand to a kernel."""


ZERO: int = np.int64(0)  # type: ignore[assignment]
YES: bool = np.True_  # type: ignore[assignment]
NO: bool = np.False_  # type: ignore[assignment]
"""For arguments: numba compiles a kernel once more for each Python literal that it is passed."""


def entry(function: Function) -> Function:
    """A kernel that allocates nothing. Counting references would cost more than its work."""
    return kernel(_nrt=False, no_cfunc_wrapper=True)(function)


def inner(function: Function) -> Function:
    """An `entry` that only other kernels may call. It compiles in half the time."""
    return kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)(function)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@inner
def lowest_bit(word: int) -> int:
    return count_bits(~word & (word - 1))


@inner
def uniform(dice: Dice) -> float:
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (dice[0] ^ (dice[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner
def below(dice: Dice, limit: int) -> int:
    return int(uniform(dice) * limit)


@inner
def coin(dice: Dice) -> bool:
    return uniform(dice) < 0.5
