"""A path or a stream as bytes that can be read again, unpacked and within the size limits."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import chardet

from evofeat import limits
from evofeat.errors import EvofeatError, suggestion

Location = str | os.PathLike[str] | IO[Any]

# What the standard library raises for a damaged or encrypted archive.
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_PIECE = 2**20
_STREAMS: dict[str, tuple[str, Any]] = {
    "application/gzip": ("gzip", gzip.open),
    "application/x-xz": ("xz", lzma.open),
    "application/x-bzip2": ("bzip2", bz2.open),
}
# The formats that chardet does not know, by how they start.
_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": "xls",
    rb"\$FL[23]@": "sav",
    rb".{40}ASCII SPSS PORT FILE": "por",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "dta",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".arff", ".xlsx", ".xls", ".ods", ".parquet"}
_TABLE_SUFFIXES |= {".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}


@dataclass(frozen=True)
class Source:
    file: IO[bytes]
    format: str
    compression: str | None


def name_of(location: Location) -> str:
    if isinstance(location, str | os.PathLike):
        return "standard input" if location == "-" else os.fspath(location)
    return str(getattr(location, "name", "the stream"))


@contextmanager
def open_source(location: Location) -> Iterator[Source]:
    """The format is told by content, never by the file's name."""
    with ExitStack() as stack:
        try:
            file = _seekable(location, stack)
        except OSError as error:
            raise EvofeatError(f"It cannot be read: {error.strerror or error}.") from None
        check_size(size_of(file))
        try:
            file, compression = _unpacked(file, stack)
            source = Source(file, _format(file), compression)
        except EvofeatError:
            raise
        except (*ARCHIVE_ERRORS, ValueError) as error:
            raise EvofeatError(f"It cannot be unpacked ({error}). Get a fresh copy.") from None
        yield source


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def first_bytes(file: IO[bytes], count: int) -> bytes:
    file.seek(0)
    start = file.read(count)
    file.seek(0)
    return start


def check_size(size: int, packed_size: int | None = None) -> None:
    if size > limits.MAX_TABLE_BYTES:
        raise EvofeatError(
            f"It holds more than the limit of {limits.MAX_TABLE_BYTES / 2**30:g} GiB. Split it."
        )
    if packed_size and size > max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * packed_size):
        raise EvofeatError(
            f"It expands more than the limit of {limits.MAX_EXPANSION} times. "
            "If it really is a table, give it as an uncompressed CSV file."
        )


def _seekable(location: Location, stack: ExitStack) -> IO[bytes]:
    if not isinstance(location, str | os.PathLike):
        if not hasattr(location, "read"):
            raise EvofeatError(f"Expected a path or an open file, not {type(location).__name__}.")
        return _copied(location, stack)
    if location == "-":
        return _copied(sys.stdin.buffer, stack)
    path = Path(os.path.expanduser(location))  # noqa: PTH111  (Path's own raises for ~$book.xlsx)
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        raise EvofeatError(f"There is no such file.{suggestion(path.name, beside)}")
    file = stack.enter_context(path.open("rb"))
    return file if path.is_file() else _copied(file, stack)


def _copied(stream: IO[Any], stack: ExitStack, packed: IO[bytes] | None = None) -> IO[bytes]:
    """A copy in memory, or in a temporary file once it is large."""
    copy = stack.enter_context(SpooledTemporaryFile(16 * _PIECE))  # noqa: SIM115
    while piece := stream.read(_PIECE):
        copy.write(piece.encode() if isinstance(piece, str) else piece)
        check_size(copy.tell(), packed.tell() if packed else None)
    return copy


def _unpacked(file: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], str | None]:
    if (media_type := _media_type(file)) in _STREAMS:
        name, opener = _STREAMS[media_type]
        with opener(file) as stream:
            return _copied(stream, stack, file), name
    if _format(file) != "zip":
        return file, None
    with zipfile.ZipFile(file) as archive, archive.open(_only_table(archive)) as stream:
        return _copied(stream, stack, file), "zip"


def _only_table(archive: zipfile.ZipFile) -> str:
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    tables = [name for name in names if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES]
    tables = tables or names
    if len(tables) != 1:
        raise EvofeatError(
            f"The archive should hold one table, but holds {tables[:10]}. Unpack the one to read."
        )
    return tables[0]


def _media_type(file: IO[bytes]) -> str:
    start = first_bytes(file, 64)
    return chardet.detect(start, include_encodings=["cp1252"])["mime_type"] or ""


def _format(file: IO[bytes]) -> str:
    media_type = _media_type(file)
    if media_type == "application/zip" or "document" in media_type:
        with zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
        return next((kind for part, kind in _WORKBOOK_PARTS.items() if part in names), "zip")
    if media_type == "application/vnd.apache.parquet":
        return "parquet"
    start = first_bytes(file, 64)
    return next(
        (kind for mark, kind in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)), "text"
    )
