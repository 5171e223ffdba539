"""What the user says about a file, in place of a guess."""

from dataclasses import dataclass
from numbers import Integral

from evofeat.errors import EvofeatError

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
DATE_ORDERS = ("day-first", "month-first", "year-first")
DECIMALS = {"point": ".", "comma": ","}
_MOST_HEADER_ROWS = 20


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
    header_rows: int | None = None
    dates: str | None = None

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
        if self.dates not in (None, *DATE_ORDERS):
            raise EvofeatError(f"--dates takes {', '.join(DATE_ORDERS)}, not {self.dates!r}.")
        if self.header_rows is not None:
            self._check_header_rows(self.header_rows)

    def _check_header_rows(self, count: int) -> None:
        if isinstance(count, bool) or count not in range(_MOST_HEADER_ROWS + 1):
            raise EvofeatError(f"--header-rows takes 0 to {_MOST_HEADER_ROWS}, not {count!r}.")
        if self.header not in (None, count > 0):
            raise EvofeatError("--header-rows contradicts --header or --no-header. Give one.")
        object.__setattr__(self, "header", count > 0)
