"""The names of an effect's points, bands and groups of levels."""

import re
from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

from evofeat.formula.printing import number_text, quote_level
from evofeat.model.scorers.shapes import Curve, Entry, Levels, Steps

_LONGEST_LABEL = 56
_FEW_LEVELS = 4
_NEEDS_QUOTES = re.compile(
    r'^$|[,:"]|^ | $|  |^(missing|otherwise|any value|the \d+ others|group \d+)( or new)?$'
)


class Named(NamedTuple):
    """An entry, with a brief `label`. `at` is its value, or the label in full."""

    label: str
    at: float | str
    entry: Entry

    @classmethod
    def by(cls, label: str, entry: Entry) -> "Named":
        return cls(label, label, entry)


def level_label(level: str) -> str:
    """In quotes only where it could be taken for something else."""
    return quote_level(level) if _NEEDS_QUOTES.search(level) or not level.isprintable() else level


def named_places(shape: Curve | Steps, is_yes_or_no: bool) -> list[Named]:
    if len(shape.entries) == 1:
        return [Named.by("any value", shape.entries[0])]
    if isinstance(shape, Curve):
        places: list[float | str] = list(shape.at)
        labels = (
            ["no", "yes"] if is_yes_or_no and shape.at == (0, 1) else map(number_text, shape.at)
        )
    else:
        cuts = list(map(number_text, shape.cuts))
        labels = [f"<{cuts[0]}", *(f"{a} to <{b}" for a, b in pairwise(cuts)), f">={cuts[-1]}"]
        if is_yes_or_no and len(cuts) == 1 and 0 < shape.cuts[0] <= 1:
            labels = ["no", "yes"]
        places = list(labels)
    return list(map(Named, labels, places, shape.entries))


def named_groups(shape: Levels, levels: Sequence[str], rest: Entry) -> list[Named]:
    """`rest` is for the levels in no group. The largest group, if large, goes by "the others"."""
    groups, entries = list(shape.groups), list(shape.entries)
    if unlisted := set(range(len(levels))).difference(*groups):
        groups.append(tuple(unlisted))
        entries.append(rest)
    largest, numbers, named = max(groups, key=len), count(1), []
    for group, entry in zip(groups, entries, strict=True):
        label = listed = ", ".join(level_label(levels[level]) for level in sorted(group))
        is_long = len(group) > 1 and len(listed) > _LONGEST_LABEL
        if group is largest and (is_long or len(group) > _FEW_LEVELS):
            label = f"the {len(group)} others" if len(groups) > 1 else "any value"
        elif is_long:
            label = f"group {next(numbers)}"
        named.append(Named(label, listed, entry))
    return named
