"""A sum of effects, as the values of the template effects.html."""

import math
from typing import Any

from evofeat.model.view import Case, Effects, Listing, View

SKETCH_WIDTH, SKETCH_HEIGHT = 96, 36

_ROOM_FOR_A_FORMULA = 40
_MARGIN = 3


def effects_values(view: View, effects: Effects, spans: object) -> dict[str, Any]:
    cases = [case for each in effects.listings for case in each.cases + each.others]
    largest = max((abs(amount) for case in cases for amount in case.adds), default=0) or 1
    return {
        "kind": "effects",
        "title": "Scorecard" if effects.per_point else "Sum of effects",
        "room": _ROOM_FOR_A_FORMULA,
        "effects": effects,
        "scores": view.scale.names,
        "largest": largest,
        "sketch": lambda listing: _sketch(listing, math.copysign(largest, effects.per_point or 1)),
        "sketch_size": (SKETCH_WIDTH, SKETCH_HEIGHT),
    }


def _sketch(listing: Listing, largest: float) -> str:
    """An SVG path of the shape. All effects are drawn to one scale, a scorecard's as its points."""

    def height(case: Case) -> str:
        return f"{SKETCH_HEIGHT / 2 - (SKETCH_HEIGHT / 2 - _MARGIN) * case.adds[0] / largest:.1f}"

    cases, room = listing.cases, SKETCH_WIDTH - 2 * _MARGIN
    if listing.is_continuous:
        places = zip(listing.places(), cases, strict=True)
        return "M" + "L".join(f"{_MARGIN + room * x:.1f},{height(case)}" for x, case in places)
    width = room / len(cases)
    return "".join(
        f"M{_MARGIN + width * (place + 0.1):.1f},{height(case)}h{0.8 * width:.1f}"
        for place, case in enumerate(cases)
    )
