"""The package's own error and warning."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class EvofeatError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class EvofeatWarning(UserWarning):
    """Something about the data or the search that the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, EvofeatWarning, stacklevel=3)


def suggestion(unknown: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about a misspelt name, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(unknown.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""
