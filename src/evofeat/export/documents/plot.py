"""A sum of effects as a figure: a panel for each effect, all on one scale."""

import io
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator

from evofeat.arrays import Floats
from evofeat.escaping import printable
from evofeat.export.documents.palette import class_colour
from evofeat.model.effect_tables import effects_of
from evofeat.model.population import Population
from evofeat.model.view import Effects, Listing, View
from evofeat.outcomes.links import exponential

_WIDTH, _PANEL_HEIGHT = 9.6, 2.5
_PANELS_IN_A_ROW = 3
_LETTERS_OF_A_PANEL = 38
_STRIP = 0.16
"""The share of a panel's height, at its foot, that shows where the rows lie."""

_GREY, _FAINT = "#66707c", "#cfd4db"


class EffectsFigure(Figure):
    """It shows itself in a notebook, although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def effects_figure(view: View, population: Population | None) -> Figure:
    effects = effects_of(view, "plot()")
    n_rows = math.ceil(len(effects.listings) / _PANELS_IN_A_ROW)
    figure = EffectsFigure((_WIDTH, 0.7 + _PANEL_HEIGHT * max(n_rows, 1)), layout="constrained")
    if not effects.listings:
        figure.text(0.5, 0.5, "The model has no effect.", ha="center")
        return figure
    n_columns, first = math.ceil(len(effects.listings) / n_rows), None
    for place, listing in enumerate(effects.listings):
        axes = figure.add_subplot(n_rows, n_columns, place + 1, sharey=first)
        first = first or axes
        _draw_panel(axes, effects, listing, _LETTERS_OF_A_PANEL * _PANELS_IN_A_ROW // n_columns)
        if listing.is_continuous and not listing.where and population:
            _draw_histogram(axes, listing, population)
        axes.tick_params(labelleft=place % n_columns == 0)
    _set_scale(figure.axes[0], view, effects)
    unit = "points" if effects.per_point else view.scale.unit
    figure.supylabel(_short(unit, 30 * n_rows + 15), fontsize=10, parse_math=False)
    figure.supxlabel(
        "95% intervals are of the difference from the hollow point. "
        "Grey shows where the training rows lie.",
        fontsize=8.5,
        color=_GREY,
    )
    if names := view.scale.names:
        marks = [Line2D([], [], color=class_colour(label)) for label in range(len(names))]
        texts = [_short(name, 16) for name in names]
        legend = figure.legend(marks, texts, loc="outside upper center", ncols=6, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw_panel(axes: Axes, effects: Effects, listing: Listing, letters: int) -> None:
    """The shape spans 0 to 1. Codes and the like stand to its right."""
    n_shaped, cases = len(listing.cases), listing.cases + listing.others
    step = 0.25 if listing.is_continuous else 1 / n_shaped
    places = np.array(listing.places() + [0.0] * len(listing.others))
    places[n_shaped:] = places[n_shaped - 1] + step * np.arange(1, len(listing.others) + 1)
    n_scores = len(cases[0].adds)
    shown = [s for s in range(n_scores) if n_scores == 1 or any(c.adds[s] for c in cases)]
    for order, score in enumerate(shown):
        beside = places + 0.5 * step * ((order + 0.5) / len(shown) - 0.5)
        beside[:n_shaped] = (places if listing.is_continuous else beside)[:n_shaped]
        _draw_score(axes, listing, beside, _heights(effects, listing, score), class_colour(score))
    _draw_rows(axes, listing, places, min(0.5 * step, 0.06 if listing.is_continuous else 0.2))
    axes.axhline(0, color=_FAINT, linewidth=0.8, zorder=0)
    margin = 0.07 if listing.is_continuous else step / 2
    axes.set_xlim(places[0] - margin, places[-1] + (step / 2 if listing.others else margin))
    _label_cases(axes, places, [_short(case.label, 20) for case in cases], letters)
    title = textwrap.wrap(printable(listing.name), letters, max_lines=3, placeholder="…")
    axes.set_title("\n".join(title), fontsize=9.5, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8.5)


def _draw_rows(axes: Axes, listing: Listing, places: Floats, width: float) -> None:
    rows = np.array([case.rows for case in listing.cases + listing.others], float)
    n_joined = len(listing.cases) if listing.is_continuous else 0
    tallest = rows[n_joined:].max(initial=rows[:n_joined].sum())
    _draw_bars(axes, places[n_joined:], rows[n_joined:] / (tallest or 1), width)


def _draw_histogram(axes: Axes, listing: Listing, population: Population) -> None:
    """Of the training rows along a curve. Those beyond an end count in its last band."""
    if listing.formula.is_column:
        spread = population.columns.get(listing.formula.index)
    else:
        spread = population.formulas.get(listing.feature)
    if spread is None:
        return
    first, last = (float(listing.cases[end].at) for end in (0, -1))
    places = (np.array(spread.cuts or spread.values) - first) / (last - first)
    if spread.cuts:
        edges = np.array([0, *places[(places > 0) & (places < 1)], 1])
        bands = np.searchsorted(edges, np.append(places, 1)).clip(1, len(edges) - 1) - 1
        width, places = np.diff(edges), edges[:-1] / 2 + edges[1:] / 2
        heights = np.bincount(bands, spread.rows[: len(bands)]) / width
    else:
        is_shown = (places >= 0) & (places <= 1)
        places, heights = places[is_shown], np.array(spread.rows[1:-1])[is_shown]
        width = np.full(len(places), 0.04)
    _draw_bars(axes, places, heights / (heights.max(initial=0) or 1), width)


def _draw_bars(axes: Axes, places: Floats, heights: Floats, width: Floats | float) -> None:
    foot = axes.get_xaxis_transform()
    axes.bar(places, 0.9 * _STRIP * heights, width, color=_FAINT, transform=foot, zorder=0)


def _heights(effects: Effects, listing: Listing, score: int) -> Floats:
    """Each case's height and the ends of its interval. Shape (3, cases)."""
    cases, worth = listing.cases + listing.others, effects.per_point
    heights = np.array([(case.points or 0) if worth else case.adds[score] for case in cases], float)
    ends = [(c.low[score], c.high[score]) if c.low else (np.nan, np.nan) for c in cases]
    ends[listing.reference] = 0.0, 0.0
    bounds = heights[listing.reference] + np.sort(np.array(ends) / (worth or 1), axis=1)
    return np.vstack([heights, bounds.T])


def _draw_score(axes: Axes, listing: Listing, places: Floats, ys: Floats, colour: str) -> None:
    n_joined = len(listing.cases) if listing.is_continuous else 0
    joined, apart = slice(n_joined), slice(n_joined, None)
    if n_joined:
        axes.fill_between(places[joined], *ys[1:, joined], color=colour, alpha=0.16, linewidth=0)
        axes.plot(places[joined], ys[0, joined], color=colour, linewidth=1.8)
    axes.vlines(places[apart], *ys[1:, apart], color=colour, alpha=0.45, linewidth=2)
    axes.plot(places, ys[0], "o", color=colour, markersize=4.5)
    reference = places[listing.reference], ys[0, listing.reference]
    axes.plot(*reference, "o", color=colour, markerfacecolor="white", markersize=5.5)


def _label_cases(axes: Axes, places: Floats, labels: list[str], letters: int) -> None:
    """Labels that would collide are slanted, and left out only if they would still."""
    low, high = axes.get_xlim()
    along, lengths = (places - low) / (high - low) * letters, np.array(list(map(len, labels)))
    is_level = (np.diff(along) > (lengths[1:] + lengths[:-1]) / 2 + 0.5).all()
    kept = [0]
    for place in range(1, len(places)):
        kept += [place] * bool(is_level or along[place] - along[kept[-1]] > 2.2)
    slant: dict[str, Any] = (
        {} if is_level else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    )
    axes.set_xticks(places[kept], [labels[k] for k in kept], parse_math=False, **slant)


def _set_scale(axes: Axes, view: View, effects: Effects) -> None:
    """A wide interval may run off the panel, so that it does not flatten every effect."""
    scores = range(len(effects.start))
    ys = np.hstack([_heights(effects, each, s) for each in effects.listings for s in scores])
    low, high = min(ys[0].min(), 0.0), max(ys[0].max(), 0.0)
    reach = (high - low) or 1.0
    low, high = max(np.nanmin(ys), low - reach / 4), min(np.nanmax(ys), high + reach / 4)
    low, high = min(low, 0.0) - 0.03 * reach, max(high, 0.0) + 0.05 * reach
    axes.set_ylim(low - (high - low) * _STRIP / (1 - _STRIP), high)
    locator = MaxNLocator(7, steps=[1, 2, 5, 10], integer=bool(effects.per_point))
    ticks = np.asarray(locator.tick_values(low, high))
    if view.scale.as_factors:
        ticks = _factor_ticks(low, high)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"×{math.exp(y):.4g}"))
    axes.yaxis.set_major_locator(FixedLocator(ticks[(low <= ticks) & (ticks <= high)].tolist()))


def _factor_ticks(low: float, high: float) -> Floats:
    """The logs of round factors."""
    is_wide = high - low > 2
    locator = (
        LogLocator(subs=(1, 2, 5) if high - low < 7 else (1,))
        if is_wide
        else MaxNLocator(6, steps=[1, 2, 5, 10])
    )
    factors = np.asarray(locator.tick_values(*exponential(np.array([low, high]))))
    return np.log(factors[factors > 0])


def _short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
