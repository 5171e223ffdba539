"""Settling which mark a file uses for decimals."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evofeat.table.cells.numbers import NumberStyle, ambiguous_mark, decimal_votes
from evofeat.table.grid import Notes, shown

_ENOUGH_VOTES = 400


def settle_style(
    blocks: Iterable[Iterable[Sequence[str]]], separator: str | None, notes: Notes
) -> NumberStyle:
    """Go by the first block (its columns of cells) with a number that one mark alone explains.

    With none, 1,234 is in doubt, and so is 1.234 between semicolons, which go with decimal commas.
    """
    like_thousands = None
    for columns in blocks:
        votes: Counter[str] = Counter()
        for cells in columns:
            distinct = dict.fromkeys(cells)
            votes += (found := decimal_votes(distinct))
            if votes.total() >= _ENOUGH_VOTES:
                break
            if not found and like_thousands is None:
                marked = (cell.strip() for cell in distinct if "." in cell)
                like_thousands = next(filter(ambiguous_mark, marked), None)
        if votes[","] > votes["."]:
            if separator != ";":
                notes.add("Commas inside numbers are read as decimal marks; see --decimal.")
            return NumberStyle(",")
        if votes or (like_thousands and separator == ","):
            return NumberStyle(".")
    if separator == ";":
        return NumberStyle(".", doubtful=".,")
    if like_thousands:
        notes.add(
            f"The point in {shown(like_thousands)} is read as a decimal mark; "
            "if it marks thousands, pass --decimal comma."
        )
    return NumberStyle(".", doubtful=",")
