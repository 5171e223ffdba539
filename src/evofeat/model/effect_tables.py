"""A sum of effects as tables: its entries, and the comparisons that a paper reports."""

import html
import math
import textwrap
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evofeat.errors import EvofeatError
from evofeat.model import characteristics
from evofeat.model.scorers.cases import place_text
from evofeat.model.view import Case, Effects, Listing, View
from evofeat.outcomes.links import exponential


class Contrast(NamedTuple):
    """How the case `at` compares with `reference`: a ratio or a difference, and its 95% interval.

    `score` says which class it is for, if there are more than two. An unknown end is NaN.
    """

    listing: Listing
    at: str
    reference: str
    score: int
    estimate: float
    low: float
    high: float

    def texts(self, is_ratio: bool) -> tuple[str, str]:
        """The estimate and the interval, with the digits that the interval's width calls for."""
        width = self.high - self.low
        size = width if 0 < width < math.inf else abs(self.estimate) / 10 or 1
        decimals = 1 - math.floor(math.log10(size * (2 if is_ratio else 1)))
        write = _ratio_text if is_ratio else _difference_text
        estimate, low, high = (write(v, decimals) for v in (self.estimate, self.low, self.high))
        return estimate, f"{low} to {high}" if width >= 0 else "not estimated"


def _ratio_text(ratio: float, decimals: int) -> str:
    """Beyond a thousandfold, digits would only show that the classes are all but separated."""
    if ratio < 0.001 or ratio > 1000:
        return "<0.001" if ratio < 1 else ">1000"
    least = 3 if ratio < 0.1 else 2 if ratio < 10 else 1 if ratio < 100 else 0
    return f"{ratio:.{max(min(decimals, 6), least)}f}"


def _difference_text(value: float, decimals: int) -> str:
    return (
        f"{value:.{max(decimals, 0)}f}"
        if abs(decimals) < 9 and abs(value) < 1e12
        else f"{value:.3g}"
    )


def effects_of(view: View, wanted: str) -> Effects:
    if not isinstance(view.body, Effects):
        raise EvofeatError(
            f"{wanted} needs a sum of effects. Fit with learner='additive' or 'scorecard', or read "
            "this model with describe()."
        )
    return view.body


def effects_frame(view: View) -> pd.DataFrame | None:
    """A row for each case, and for each class if there are more than two. None without effects."""
    if not isinstance(view.body, Effects):
        return None
    rows = [
        (view.text(each.feature), each.shape, case.at, name, adds, case.points, case.rows)
        for each in view.body.listings
        for case in each.cases + each.others
        for name, adds in zip(view.scale.names or [""], case.adds, strict=True)
    ]
    columns = ["feature", "shape", "at", "class", "contribution", "points", "rows"]
    unused = ["class"] * (not view.scale.names) + ["points"] * (view.body.per_point is None)
    return pd.DataFrame(rows, columns=columns).astype({"at": object}).drop(columns=unused)


def contrasts(view: View, effects: Effects) -> list[Contrast]:
    """Each case against its effect's reference. A line is compared across one of its units."""
    found = []
    for listing in effects.listings:
        reference = listing.cases[listing.reference]
        for place, case in enumerate(listing.cases + listing.others):
            if place == listing.reference:
                continue
            at, against, share = case.label, reference.label, 1.0
            if listing.unit and place < len(listing.cases):
                at, against = f"per {place_text(listing.unit)}", ""
                share = listing.unit / (float(case.at) - float(reference.at))
            for score in range(len(case.adds)):
                numbers = _difference(case, reference, score, share)
                if numbers[0] or not view.scale.names:
                    shown = (
                        exponential(np.array(numbers)).tolist() if view.scale.is_ratio else numbers
                    )
                    found.append(Contrast(listing, at, against, score, *shown))
    return found


def _difference(case: Case, reference: Case, score: int, share: float) -> list[float]:
    ends = sorted([case.low[score] * share, case.high[score] * share]) if case.low else [np.nan] * 2
    return [(case.adds[score] - reference.adds[score]) * share, *ends]


def summary_table(view: View) -> list[list[str]]:
    """The contrasts as text, under a row of titles. Empty unless the model is a sum of effects."""
    if not isinstance(view.body, Effects):
        return []
    names, is_ratio = view.scale.names, view.scale.is_ratio
    titles = [view.scale.measure.capitalize(), "95% interval"]
    table = [["Effect", "At", *["Class"] * bool(names), *titles]]
    for _, group in groupby(contrasts(view, view.body), lambda each: each.listing.feature):
        found = list(group)
        listing, rows = found[0].listing, []
        for each in found:
            at = each.at
            if listing.unit:  # Beyond its ends, a line is level.
                ends = f", from {listing.cases[0].label} to {listing.cases[-1].label}"
                at += f" vs {each.reference}" if each.reference else ends
            rows.append(["", at, *names[each.score : each.score + 1], *each.texts(is_ratio)])
        if not listing.unit:
            earlier = {case.label for case in listing.cases[: listing.reference]}
            reference = [
                "",
                found[0].reference,
                *[""] * bool(names),
                str(int(is_ratio)),
                "reference",
            ]
            rows.insert(sum(each.at in earlier for each in found), reference)
        rows[0][0] = listing.name
        table += rows
    return table


def summary_note(view: View) -> str:
    scale = view.scale
    about = " Each is for its class, against a class that the effect leaves alone." * bool(
        scale.names
    )
    return (
        f"Each estimate is the {scale.measure} with the other effects held fixed, and has a 95% "
        f"interval.{about} The effects were chosen on the same rows, so a weak one may be "
        "overstated, and its interval too narrow. An estimate is the model's own, shrunk towards "
        "no effect, so it need not lie in the middle of its interval."
    )


class SummaryFrame(pd.DataFrame):
    """Shows `attrs["note"]` and `characteristics` beneath itself. A derived frame is plain."""

    @property
    def characteristics(self) -> pd.DataFrame:
        """The training rows, as a paper's first table describes them."""
        titles, *rows = self.attrs.get("characteristics") or [[]]
        return pd.DataFrame(rows, columns=titles)

    def __repr__(self) -> str:
        parts = [super().__repr__(), textwrap.fill(self.attrs.get("note", ""), 100)]
        if len(rows := self.characteristics):
            parts += [rows.to_string(index=False), characteristics.NOTE]
        return "\n\n".join(parts)

    def _repr_html_(self) -> Any:
        parts = [super()._repr_html_(), f"<p>{html.escape(self.attrs.get('note', ''))}</p>"]
        if len(rows := self.characteristics):
            parts += [rows.to_html(index=False), f"<p>{characteristics.NOTE}</p>"]
        return parts[0] and "".join(parts)


def summary_frame(view: View) -> pd.DataFrame:
    names, measure = view.scale.names or [""], view.scale.measure
    rows = [
        (view.text(c.listing.feature), c.at, c.reference, names[c.score], measure, *c[-3:])
        for c in contrasts(view, effects_of(view, "summary()"))
    ]
    columns = ["feature", "at", "reference", "class", "measure", "estimate", "low", "high"]
    plain = pd.DataFrame(rows, columns=columns).drop(columns=["class"] * (not view.scale.names))
    frame = SummaryFrame(plain)
    frame.attrs["note"] = summary_note(view)
    return frame
