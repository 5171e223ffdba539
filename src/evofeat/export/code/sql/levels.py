"""Matching a cell to a level in SQL, as the library does."""

from collections.abc import Iterator, Sequence

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.syntax import Sql, case, fn
from evofeat.table.levels import level_key, match_levels

_TRUTHS = {"false": "0", "true": "1"}


def level_in(text: Sql, levels: Sequence[str]) -> Sql:
    """The level as written, else the only one that the cell is another spelling of, else NULL."""
    spellings = list(dict.fromkeys(s for level in levels for s in _spellings(level)))
    # The tab keeps a spelling from matching as written, so that ambiguous ones drop out.
    matches = match_levels([f"\t{spelling}" for spelling in spellings], levels)
    level_of = {s: levels[match] for s, match in zip(spellings, matches, strict=True) if match >= 0}
    loose = None
    # LTRIM leaves nothing of 0, so only other numbers may be padded with zeros.
    if numbers := [(s, level) for s, level in level_of.items() if _is_positive_whole(s)]:
        loose = case(*numbers, on=fn("LTRIM", fn("TRIM", text), "0"))
    if level_of:
        tidied = fn("LOWER", fn("TRIM", fn("REPLACE", text, "  ", " ")))
        loose = case(*level_of.items(), on=tidied, otherwise=loose)
    return case((sql.among(text, levels), text), otherwise=loose)


def _spellings(level: str) -> Iterator[str]:
    """Texts in lower case that may stand for the level."""
    key = level_key(level)
    for stem in filter(None, [" ".join(level.split()).lower(), key, _TRUTHS.get(key)]):
        yield from (stem, f"{stem}.", f"{stem}.0")


def _is_positive_whole(spelling: str) -> bool:
    return spelling[0] in "123456789" and level_key(spelling).isdecimal()
