"""A sum of effects as text, and its table of ratios or differences."""

from collections.abc import Sequence
from itertools import islice

from evofeat.escaping import printable
from evofeat.export.documents.lines import aligned, packed, wrapped
from evofeat.model.effect_tables import summary_note, summary_table
from evofeat.model.scale import Grid
from evofeat.model.view import Effects, Listing, View

WIDTH = 100

_LONGEST_HEAD = 44
_LONGEST_SUMMARY_HEAD = 24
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
    """The cases start in one column: the one that takes the fewest lines."""
    heads = [_head(n, listing, effects) for n, listing in enumerate(effects.listings, 1)]

    def lines_at(margin: int) -> list[str]:
        pairs = zip(heads, effects.listings, strict=True)
        return [line for head, listing in pairs for line in _effect_lines(head, listing, margin)]

    widths = sorted({len(head) for head in heads if len(head) <= _LONGEST_HEAD}, reverse=True)
    return min((lines_at(width + _GAP) for width in widths or [0]), key=len)


def _effect_lines(head: str, listing: Listing, margin: int) -> list[str]:
    shape, others = (
        [f"{c.label}: {c.texts[0]}" for c in cases] for cases in (listing.cases, listing.others)
    )
    if listing.slope:
        shape[-1] += f"  ({listing.slope})"
    together, *apart = (
        packed(cells, WIDTH - margin, _GAP) for cells in (shape + others, shape, others)
    )
    # Codes and the like start a line of their own, where that costs none.
    rows = [" " * margin + row for row in min(apart[0] + apart[1], together, key=len)]
    return [head + rows[0][len(head) :], *rows[1:]] if len(head) + 2 <= margin else [head, *rows]


def _by_class(view: View, effects: Effects) -> list[str]:
    """A column for each class if that fits. Else each case lists the classes that it changes."""
    names = view.scale.names
    listed = {
        _head(number, listing, effects): listing.cases + listing.others
        for number, listing in enumerate(effects.listings, 1)
    }
    rows = [["", *names], ["Start from", *effects.start]]
    rows += [[" " * _GAP + case.label, *case.texts] for cases in listed.values() for case in cases]
    table = aligned(rows, "<" + ">" * len(names))
    if max(map(len, table)) <= WIDTH:
        lines, body = table[:2], iter(table[2:])
        for head, cases in listed.items():
            lines += [head, *islice(body, len(cases))]
        return lines
    lines = ["Start from", *_changes("", names, effects.start)]
    for head, cases in listed.items():
        widest = max(len(printable(case.label)) for case in cases) + 1
        lines.append(head)
        for case in cases:
            label = f"{printable(case.label)}:"
            if widest > _LONGEST_HEAD:
                lines += [" " * _GAP + line for line in packed([label], WIDTH - _GAP, 0)]
            lines += _changes(label.ljust(widest) * (widest <= _LONGEST_HEAD), names, case.texts)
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
    body = []
    for name, at, *numbers in rows:
        if len(name) > _LONGEST_SUMMARY_HEAD:
            body.append([name])
        *above, last = packed([at], _LONGEST_HEAD, 0)
        starts = [name * (len(name) <= _LONGEST_SUMMARY_HEAD), *[""] * len(above)]
        cells = [*([line, *[""] * len(numbers)] for line in above), [last, *numbers]]
        body += [[start, *rest] for start, rest in zip(starts, cells, strict=True)]
    lines = iter(aligned([row for row in body if row[1:]], "<" * (len(rows[0]) - 2) + "><"))
    table = [next(lines) if row[1:] else printable(row[0]) for row in body]
    return "\n".join([*table, "", *map(printable, wrapped([summary_note(view)], WIDTH))])
