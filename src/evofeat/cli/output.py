"""Printing: results go to standard output, and messages to standard error."""

import io
import json
import sys
from collections.abc import Iterable
from typing import Any

import msgspec

from evofeat.escaping import printable


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def tell_notes(notes: Iterable[str], warnings: Iterable[str] = ()) -> None:
    for note in notes:
        tell(f"Note: {note}")
    for warning in warnings:
        tell(f"Warning: {warning}")


def print_json(value: Any) -> None:
    """In ASCII, so that neither a terminal nor an encoding can alter it."""
    print(json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2))


def write_for_programs() -> None:
    """From now on, write UTF-8 whatever the locale, and keep a line end within a cell as it is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
