"""The names of an effect's points, bands and groups of levels."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import count, pairwise
from typing import NamedTuple

from evofeat.formula.printing import number_text, quote_level
from evofeat.model.scorers.shapes import Curve, Entry, Levels, Steps

_LONGEST_LABEL = 120
_MOST_LEVELS_IN_A_LABEL = 6
_NEEDS_QUOTES = re.compile(
    r'^$|[,:"]|^ | $|  |^(missing|otherwise|any value|the \d+ others|group \d+)$'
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


def place_text(value: float) -> str:
    """The exact number, as a person writes it: 0.00008 and 2,000,000."""
    if not 1e-7 <= abs(value) < 1e15:
        return number_text(value)
    return format(Decimal(number_text(value)), ",f" if abs(value) >= 10_000 else "f")


def named_places(shape: Curve | Steps, is_yes_or_no: bool) -> list[Named]:
    if len(shape.entries) == 1:
        return [Named.by("any value", shape.entries[0])]
    if isinstance(shape, Curve):
        places: list[float | str] = list(shape.at)
        labels = ["no", "yes"] if is_yes_or_no and shape.at == (0, 1) else map(place_text, shape.at)
    else:
        cuts = list(map(place_text, shape.cuts))
        labels = [f"<{cuts[0]}", *(f"{a} to <{b}" for a, b in pairwise(cuts)), f">={cuts[-1]}"]
        if is_yes_or_no and len(cuts) == 1 and 0 < shape.cuts[0] <= 1:
            labels = ["no", "yes"]
        places = list(labels)
    return list(map(Named, labels, places, shape.entries))


def named_groups(shape: Levels, levels: Sequence[str], rest: Entry) -> list[Named]:
    """`rest` is for the levels in no group. The largest group, if large, is last: "the others".

    Single levels keep their order, which may mean something. Groups go by what they add.
    """
    pairs = list(zip(shape.groups, shape.entries, strict=True))
    if unlisted := set(range(len(levels))).difference(*shape.groups):
        pairs.append((tuple(unlisted), rest))
    largest = max((group for group, _ in pairs), key=len)
    if len(largest) > 1:
        pairs.sort(key=lambda pair: pair[1].adds)
    numbers, named, last = count(1), [], []
    for group, entry in pairs:
        listed = ", ".join(level_label(levels[level]) for level in sorted(group))
        is_long = len(group) > 1 and len(listed) > _LONGEST_LABEL
        if not is_long and len(group) <= _MOST_LEVELS_IN_A_LABEL:
            named.append(Named.by(listed, entry))
        elif group is not largest:
            named.append(Named(f"group {next(numbers)}", listed, entry))
        else:
            label = f"the {len(group)} others" if len(pairs) > 1 else "any value"
            last.append(Named(label, listed, entry))
    return named + last
