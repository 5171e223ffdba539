"""Bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

import chardet

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.table.readers.source import first_bytes

_WESTERN = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_NON_LATIN = ["cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]
_NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2}|[\x80-\xff]{3}")
# Fixed-width exports pad with NUL, DOS ends a file with Ctrl-Z, and joined files repeat the BOM.
_PADDING_MARKS = "\0\x1a\ufeff"
_PADDING = re.compile(f"[{_PADDING_MARKS}]+")
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")


def detect_encoding(file: IO[bytes]) -> tuple[str, str]:
    """The encoding, and a cell as it reads in it, by which the user can tell a wrong guess."""
    start = first_bytes(file, 4096)
    is_wide = start.count(0) > len(start) / 5
    sample = start if is_wide else b"\n".join(_non_ascii_cells(file))
    # Offered every code page, chardet takes a lone "José" or "£5" for Cyrillic.
    pages = _WESTERN + _NON_LATIN if _NON_LATIN_WORD.search(sample) else _WESTERN
    found = chardet.detect(sample, include_encodings=pages, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    return encoding, sample.decode(encoding, "replace").partition("\n")[0]


def _non_ascii_cells(file: IO[bytes]) -> dict[bytes, None]:
    """Only these say anything of the encoding, and the first may lie far down."""
    pieces = iter(lambda: file.read(2**18) + file.readline(2**18), b"")
    cells = (c for p in pieces if not p.isascii() for c in re.split(rb'[\0\r\n\t,;"]', p))
    return dict.fromkeys(islice((cell for cell in cells if not cell.isascii()), 2000))


class Lines:
    """Whole lines of a text file, each ending in a line feed, and how many were handed out."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._next = text.read(1)
        self.count = 0

    @property
    def is_exhausted(self) -> bool:
        return not self._next

    def take(self, characters: int = 0) -> str:
        """At least so many characters, up to the end of a line. Empty at the end of the file."""
        text = self._next + self._text.read(characters)
        ended = text.endswith("\n")
        rest = "" if ended else self._text.readline(limits.MAX_LINE_CHARACTERS + 1)
        self._next = self._text.read(1)
        self.count += text.count("\n")
        if len(rest) > limits.MAX_LINE_CHARACTERS:
            raise EvofeatError(
                f"Line {self.count + 1} is longer than the limit of "
                f"{limits.MAX_LINE_CHARACTERS:,} characters. Is this a table?"
            )
        if text and not ended and not rest.endswith("\n"):
            rest += "\n"
        self.count += bool(rest)
        text += rest
        return _PADDING.sub("", text) if any(mark in text for mark in _PADDING_MARKS) else text

    def __iter__(self) -> Iterator[str]:
        return iter(self.take, "")


@contextmanager
def open_lines(file: IO[bytes], encoding: str) -> Iterator[Lines]:
    file.seek(0)
    try:
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        text = io.TextIOWrapper(file, "utf-8-sig" if is_utf8 else encoding)
    except LookupError:
        raise EvofeatError(f"--encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from None
    try:
        yield Lines(text)
    except UnicodeError as error:
        raise EvofeatError(
            f"It is not {encoding} text{_surroundings(error)}. "
            "Name its encoding with --encoding, or save it as CSV in UTF-8."
        ) from None
    finally:
        if not file.closed:
            text.detach()


def _surroundings(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f" near {error.object[max(0, error.start - 20) : error.end + 20]!r}"


def refuse_other_content(start: str) -> None:
    """Stop at what is no table at all, given the start of its text."""
    if len(_CONTROLS.findall(start)) > len(start) / 50:
        kind = "binary data"
    elif re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\[', start):
        kind = "JSON"
    elif re.match(r"\s*<(\?xml|!doctype|html|table)", start, re.IGNORECASE):
        kind = "HTML or XML"
    else:
        return
    raise EvofeatError(f"It holds {kind}. Save it as CSV, ARFF, Excel, ODS or Parquet.")
