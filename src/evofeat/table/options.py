"""What the user says about a file, in place of a guess."""

from dataclasses import dataclass
from numbers import Integral

from evofeat.errors import EvofeatError

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
DECIMALS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of ``read_table``. None leaves a matter to be guessed."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: frozenset[int] = frozenset()
    sheet: str | int | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.separator is not None:
            mark = {**SEPARATORS, "\\t": "\t"}.get(self.separator, str(self.separator))
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
                raise EvofeatError(
                    f"--separator takes one punctuation mark or one of {', '.join(SEPARATORS)}, "
                    f"not {self.separator!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.decimal is not None:
            if self.decimal not in {*DECIMALS, *DECIMALS.values()}:
                raise EvofeatError(f"--decimal takes point or comma, not {self.decimal!r}.")
            object.__setattr__(self, "decimal", DECIMALS.get(self.decimal, self.decimal))
        if odd := [line for line in self.skip if not isinstance(line, Integral) or line < 1]:
            raise EvofeatError(f"--skip takes the numbers of lines, from 1, not {odd[0]!r}.")
        # pandas' header=0 means the first line, so a number must not pass for False.
        if not isinstance(self.header, bool | None):
            raise EvofeatError("header takes True, False or None. Use skip for lines above it.")
