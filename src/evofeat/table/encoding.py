"""Bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

import numpy as np

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.table.source import first_bytes

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# What Excel's "CSV" means in the commonest locales outside western Europe and the Americas.
_OTHER_CODE_PAGES = ["cp1251", "cp932", "gb18030", "cp949", "big5", "cp1250"]
# Fixed-width exports pad with NUL, DOS ends a file with Ctrl-Z, and joined files repeat the BOM.
_PADDING_MARKS = "\0\x1a\ufeff"
_PADDING = re.compile(f"[{_PADDING_MARKS}]+")
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")


def detect_encoding(file: IO[bytes]) -> str:
    start = first_bytes(file, 4096)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 5:
        return "utf-16-be" if even > odd else "utf-16-le"
    refuse_other_content(start.decode("latin-1"))
    return "utf-8" if _is_utf8(file) else _code_page(file)


def is_guessed(encoding: str) -> bool:
    return not encoding.startswith("utf")


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(2**18), b"")


def _is_utf8(file: IO[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(_pieces(file), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _code_page(file: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    pieces = (piece for piece in _pieces(file) if not piece.isascii())
    words = (word for piece in pieces for word in re.split(rb"[\r\n\t,;]", piece))
    sample = b" ".join(dict.fromkeys(islice((w for w in words if not w.isascii()), 2000)))
    as_utf8 = sample.decode(errors="replace")
    if 2 * as_utf8.count("\ufffd") < sum(not letter.isascii() for letter in as_utf8):
        return "utf-8"  # damaged, which reading it will report
    # On a few accented words a detector errs often, and Windows-1252 is by far the likeliest.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    is_latin = 2 * in_runs <= sum(byte > 127 for byte in sample)
    if is_latin and "\ufffd" not in sample.decode("cp1252", errors="replace"):
        return "cp1252"
    sample = b" ".join([sample] * (1 + 200 // len(sample)))  # it does not judge a few letters
    matches = from_bytes(sample, cp_isolation=_OTHER_CODE_PAGES)
    ranks = [
        (match.chaos, _OTHER_CODE_PAGES.index(page))
        for match in matches
        for page in match.could_be_from_charset
        if page in _OTHER_CODE_PAGES
    ]
    return _OTHER_CODE_PAGES[min(ranks)[1]] if ranks else "cp1252"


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
        self.count += _count_lines(text)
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


def _count_lines(text: str) -> int:
    if len(text) < 2**16 or not text.isascii():
        return text.count("\n")
    # Several times as fast as str.count.
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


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
