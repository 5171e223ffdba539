"""What is read of the default search's state in a checkpoint of version 1."""

import msgspec

from evofeat.formula.formula import Formula


class _Draft(msgspec.Struct):
    terms: tuple[Formula, ...]


class FirstState(msgspec.Struct):
    """`anchor` holds the terms of an earlier stage."""

    seed: int
    draft: _Draft | None = None
    anchor: tuple[Formula, ...] = ()

    def formulas(self) -> list[Formula]:
        return list(dict.fromkeys([*(self.draft.terms if self.draft else ()), *self.anchor]))
