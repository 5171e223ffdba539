"""Starting a command quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off what the block imports, which lives until the program ends."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
