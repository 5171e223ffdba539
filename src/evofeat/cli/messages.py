"""What a command says on standard error."""

import sys
from collections.abc import Iterable

from evofeat.escaping import printable


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def tell_notes(notes: Iterable[str], warnings: Iterable[str] = ()) -> None:
    for note in notes:
        tell(f"Note: {note}")
    for warning in warnings:
        tell(f"Warning: {warning}")
