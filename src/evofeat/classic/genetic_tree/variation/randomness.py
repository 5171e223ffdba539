"""Random numbers inside kernels."""

import numpy as np
from numpy.typing import NDArray

from evofeat.jit.compiled import inner

RandomStream = NDArray[np.uint64]
"""Shape (1,): the state of a SplitMix64 generator, which is cheap to hand to a kernel."""


@inner
def uniform(stream: RandomStream) -> float:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (stream[0] ^ (stream[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner
def below(stream: RandomStream, limit: int) -> int:
    return int(uniform(stream) * limit)


@inner
def coin(stream: RandomStream) -> bool:
    return uniform(stream) < 0.5
