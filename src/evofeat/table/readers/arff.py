"""Weka's ARFF: declared columns, then dense or sparse rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import IO

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.table.grid import (
    BLOCK_CELLS,
    Block,
    CellBlock,
    Declared,
    Grid,
    Notes,
    check_cell_lengths,
    check_cells,
    check_width,
    shown,
)
from evofeat.table.layout.columns import distinct_names
from evofeat.table.readers.encoding import Lines, open_lines
from evofeat.table.readers.source import size_of

_START = re.compile(r"(?:\s|%[^\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_NEEDS_TOKENS = re.compile(r"""['"%{}\s]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text"}
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H"}
_JAVA_DATE |= {"mm": "%M", "ss": "%S", "'": "", "%": "%%"}


def is_arff(start: str) -> bool:
    return _START.match(start) is not None


def read_arff(file: IO[bytes], encoding: str, skip: Collection[int]) -> Grid:
    notes = Notes()
    size = size_of(file)
    with open_lines(file, encoding) as lines:
        labels, types = _declarations(lines)
        # A sparse row of two bytes stands for any number of cells, so count before reading.
        if size * len(types) > 2 * limits.MAX_CELLS:
            for count, _ in enumerate(_content(lines), 1):
                check_cells(count * len(types), limits.MAX_CELLS)
    for line in sorted(skip):
        notes.skip(line, "as asked")

    def blocks() -> Iterator[Block]:
        omitted = [_omitted(declared) for declared in types]
        missing = [declared.missing for declared in types]
        with open_lines(file, encoding) as lines:
            _declarations(lines)
            rows = (
                (n, _row(n, text, omitted, missing)) for n, text in _content(lines) if n not in skip
            )
            while records := list(islice(rows, max(100, BLOCK_CELLS // len(types)))):
                yield CellBlock.of(records)

    names = distinct_names(labels, notes)
    return Grid("arff", names, blocks, notes, declared=dict(enumerate(types)))


def _content(lines: Lines) -> Iterator[tuple[int, str]]:
    for line in lines:
        text = line.strip()
        if text and not text.startswith("%"):
            yield lines.count, text


def _tokens(line: int, text: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith("%")]
    if any(token[0] in "'\"" and token[1:][-1:] != token[0] for token in tokens):
        raise EvofeatError(f"A quote on line {line} is not closed. Mend it.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _declarations(lines: Lines) -> tuple[list[str], list[Declared]]:
    names, types = list[str](), list[Declared]()
    for line, text in _content(lines):
        keyword, *tokens = _tokens(line, text) or [""]
        if keyword.lower() == "@data" and names and not tokens:
            return names, types
        if keyword.lower() == "@attribute" and len(tokens) > 1:
            names.append(_unquoted(tokens[0]))
            types.append(_type(line, tokens[1:]))
            check_width(len(names))
        elif keyword.lower() != "@relation":
            raise EvofeatError(f"Line {line} should be @attribute NAME TYPE, not {shown(text)}.")
    raise EvofeatError("It starts as ARFF, but has no line @data.")


def _type(line: int, tokens: Sequence[str]) -> Declared:
    kind = tokens[0].lower()
    if kind == "{" and tokens[-1] == "}":
        return Declared("levels", tuple(dict.fromkeys(map(_unquoted, tokens[1:-1]))))
    if kind == "date" and len(tokens) > 1:
        pattern = re.sub("|".join(_JAVA_DATE), lambda m: _JAVA_DATE[m[0]], _unquoted(tokens[1]))
        return Declared("date", date_format=pattern)
    if kind == "date" or kind in _KINDS:
        return Declared(_KINDS.get(kind, kind))
    raise EvofeatError(
        f"Line {line} declares the type {shown(' '.join(tokens))}. "
        "Only numeric, string, date and {a, list, of, levels} can be read."
    )


def _omitted(declared: Declared) -> str:
    """What a sparse row means by leaving a column out."""
    if declared.kind == "date":
        pattern = declared.date_format.replace("ISO8601", "%Y-%m-%d")
        return datetime(1970, 1, 1).strftime(pattern)
    return "0" if declared.kind == "number" else next(iter(declared.levels), "")


def _row(line: int, text: str, omitted: list[str], missing: list[str]) -> list[str]:
    tokens = _tokens(line, text) if _NEEDS_TOKENS.search(text) else text.rstrip(",").split(",")
    check_cell_lengths(line, tokens)
    if "{" in tokens[1:]:
        raise EvofeatError(
            f"Line {line} ends in a weight in braces. "
            "Move the weights to a column of their own, and name it with --weight."
        )
    if tokens[:1] == ["{"]:
        return _sparse_row(line, tokens, omitted, missing)
    if len(tokens) != len(omitted):
        raise EvofeatError(
            f"Line {line} has {len(tokens)} cells where {len(omitted)} columns are declared. "
            f"Mend it, or leave it out with --skip {line}."
        )
    return list(map(_cell, tokens, missing))


def _cell(token: str, missing: str) -> str:
    return missing if token in ("?", "") else _unquoted(token)


def _sparse_row(
    line: int, tokens: Sequence[str], omitted: list[str], missing: list[str]
) -> list[str]:
    indices, values = tokens[1:-1:2], tokens[2:-1:2]
    positions = [int(index) for index in indices if index.isdecimal() and len(index) < 10]
    usable = {position for position in positions if position < len(omitted)}
    if tokens[-1] != "}" or not len(usable) == len(indices) == len(values):
        raise EvofeatError(
            f"Line {line} should be {{INDEX VALUE, ...}}, "
            f"with different indices from 0 to {len(omitted) - 1}."
        )
    cells = omitted.copy()
    for position, value in zip(positions, values, strict=True):
        cells[position] = _cell(value, missing[position])
    return cells
