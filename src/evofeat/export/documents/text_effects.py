"""A sum of effects as text, and its table of ratios or differences."""

from collections.abc import Sequence

from evofeat.escaping import printable
from evofeat.export.documents.lines import aligned, packed, wrapped
from evofeat.model.effect_tables import summary_note, summary_table
from evofeat.model.scale import Grid
from evofeat.model.view import Case, Effects, Listing, View

WIDTH = 100

_LONGEST_HEAD = 40
_GAP = 4


def effects_sections(view: View, effects: Effects) -> list[list[str]]:
    heading = packed(list(filter(None, [effects.rule, effects.instruction])), WIDTH, 2)
    body = _by_class(view, effects) if view.scale.names else _side_by_side(effects)
    return [heading, body, wrapped(effects.groups, WIDTH)]


def _head(number: int, listing: Listing, effects: Effects) -> str:
    digits = len(str(len(effects.listings)))
    direction = f" ({listing.direction})" if listing.direction else ""
    return printable(f"{number:>{digits}}. {listing.name}{direction}")


def _side_by_side(effects: Effects) -> list[str]:
    heads = [_head(n, listing, effects) for n, listing in enumerate(effects.listings, 1)]
    margin = _GAP + max((len(head) for head in heads if len(head) <= _LONGEST_HEAD), default=0)
    lines = []
    for head, listing in zip(heads, effects.listings, strict=True):
        cells = [f"{case.label}: {case.texts[0]}" for case in listing.cases + listing.others]
        if listing.slope:
            cells[1] += f"  ({listing.slope})"
        rows = [" " * margin + row for row in packed(cells, WIDTH - margin, _GAP)]
        fits = len(head) + 2 <= margin
        lines += [head + rows[0][len(head) :], *rows[1:]] if fits else [head, *rows]
    return lines


def _by_class(view: View, effects: Effects) -> list[str]:
    """A column for each class if that fits. Else each case lists the classes that it changes."""
    names, rows = view.scale.names, [["Start from", "", *effects.start]]
    for number, listing in enumerate(effects.listings, 1):
        for place, case in enumerate(listing.cases + listing.others):
            head = "" if place else _head(number, listing, effects)
            rows.append([head, case.label, *case.texts])
    table = aligned([["", "", *names], *rows], "<<" + ">" * len(names))
    if max(map(len, table)) <= WIDTH:
        return table
    lines = ["Start from", *_changes("", names, effects.start)]
    for number, listing in enumerate(effects.listings, 1):
        lines.append(_head(number, listing, effects))
        cases: list[Case] = listing.cases + listing.others
        widest = max(len(printable(case.label)) for case in cases) + 1
        for case in cases:
            lines += _changes(f"{printable(case.label)}:".ljust(widest), names, case.texts)
    return [*lines, "A class that is not named adds 0."]


def _changes(label: str, names: Sequence[str], texts: Sequence[str]) -> list[str]:
    cells = [f"{name} {text}" for name, text in zip(names, texts, strict=True) if text != "0"]
    margin = _GAP + len(label) + 2
    first, *others = packed(cells or ["0"], WIDTH - margin, 3)
    return [f"{' ' * _GAP}{label}  {first}", *(" " * margin + line for line in others)]


def grid_lines(grid: Grid | None) -> list[str]:
    """A table that is too wide goes on in further blocks."""
    if grid is None:
        return []
    title, *columns = zip(grid.top, grid.bottom, strict=True)
    room = WIDTH - 2 - max(map(len, title))
    most = max(1, room // (2 + max(len(cell) for column in columns for cell in column)))
    n_blocks = -(-len(columns) // most)
    size, lines = -(-len(columns) // n_blocks), [grid.before]
    for start in range(0, len(columns), size):
        block = [title, *columns[start : start + size]]
        rows = list(zip(*block, strict=True))
        lines += [""] * bool(start) + aligned(rows, "<" + ">" * (len(block) - 1), indent=2)
    return [*lines, grid.after]


def summary_text(view: View) -> str:
    """Empty unless the model is a sum of effects, and has one."""
    if len(rows := summary_table(view)) < 2:
        return ""
    table = aligned(rows, "<" * (len(rows[0]) - 2) + "><")
    return "\n".join([*table, "", *map(printable, wrapped([summary_note(view)], WIDTH))])
