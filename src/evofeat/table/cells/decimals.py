"""Settling which mark a file uses for decimals."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from evofeat.table.cells.numbers import (
    NumberStyle,
    ambiguous_mark,
    are_codes,
    decimal_votes,
    digits_of,
    most_choices,
)
from evofeat.table.grid import Notes, shown

_ENOUGH_VOTES = 400
_ENOUGH_THOUSANDS = 3


def settle_style(
    blocks: Iterable[Iterable[Sequence[str]]],
    separator: str | None,
    notes: Notes,
    expects_thousands: bool = False,
) -> NumberStyle:
    """Go by the first block (its columns of cells) with a number that one mark alone explains.

    With none, 1,234 is in doubt, and so is 1.234 between semicolons, which go with decimal commas.
    Between commas, several cells such as "6,718" and none of another form are whole numbers.
    """
    like_thousands = None
    with_comma: set[str] = set()
    for columns in blocks:
        votes: Counter[str] = Counter()
        has_pairs = False  # 1,2 may be two ticked boxes, so it counts only if nothing else does
        for cells in columns:
            distinct = dict.fromkeys(cells)
            votes += (found := _votes(distinct))
            has_pairs |= most_choices(distinct) == 2
            if votes.total() >= _ENOUGH_VOTES:
                break
            if separator == "," and len(with_comma) < _ENOUGH_THOUSANDS:
                digits = (digits_of(cell.strip()) for cell in distinct if "," in cell)
                with_comma.update(filter(ambiguous_mark, digits))
            if not found and like_thousands is None:
                marked = (cell.strip() for cell in distinct if "." in cell)
                like_thousands = next(filter(ambiguous_mark, marked), None)
        if votes[","] > votes["."] or (has_pairs and not votes):
            if separator != ";":
                notes.add("Commas inside numbers are read as decimal marks; see --decimal.")
            return NumberStyle(",")
        if votes or (like_thousands and separator == ","):
            return NumberStyle(".")
    if len(with_comma) >= (1 if expects_thousands else _ENOUGH_THOUSANDS):
        notes.add(
            f"The comma in {shown(min(with_comma))} is read as a thousands mark; "
            "if it is for decimals, pass --decimal comma."
        )
        return NumberStyle(".", assumes_thousands=True)
    if separator == ";":
        return NumberStyle(".", doubtful=".,")
    if like_thousands:
        notes.add(
            f"The point in {shown(like_thousands)} is read as a decimal mark; "
            "if it marks thousands, pass --decimal comma."
        )
    return NumberStyle(".", doubtful=",")


def _votes(distinct: Collection[str]) -> Counter[str]:
    """Lists such as 1,2 and addresses such as 192.168.100.200 only look like numbers."""
    votes = decimal_votes(distinct)
    is_lookalike = votes[","] and (most_choices(distinct) or are_codes([*distinct][:200]))
    return Counter() if is_lookalike else votes
