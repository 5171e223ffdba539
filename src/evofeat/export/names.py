"""Names that are safe in generated code, and what every export says of its origin."""

import re
import unicodedata
from collections.abc import Iterable

from evofeat import __version__
from evofeat.model.model import Model

_LONGEST_STEM = 32


class Names:
    """Hands out lower-case ASCII identifiers, each only once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def new(self, wish: str) -> str:
        stem = name = _stem(wish)
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def _stem(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    stem = re.sub(r"[^a-z0-9]+", "_", letters)[:_LONGEST_STEM].strip("_")
    return stem if stem[:1].isalpha() else f"x_{stem}".rstrip("_")


def origin() -> str:
    return f"Exported by evofeat {__version__}"


def plain_labels(model: Model) -> list[bool | int | float | str]:
    """The classes as values that any language can write; a date, for one, becomes text."""
    labels = model.class_names if model.classes.dtype.kind in "mM" else model.classes.tolist()
    return [label if type(label) in (bool, int, float) else str(label) for label in labels]
