"""The table of the rows' characteristics: the first table of a paper."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from evofeat.formula.printing import number_text
from evofeat.model.model import Model
from evofeat.model.population import Distribution, Population
from evofeat.rounding import significant

NOT_RECORDED = "The model was saved without a record of its training rows (format version 1)."
NOTE = "A number has its median (and quartiles), and anything else its rows (and their share)."

Table = list[list[str]]


def training_table(model: Model) -> Table:
    """Under a row of titles: the outcome and each column in use. Empty without a record."""
    if (training := model.population) is None:
        return []
    table = _table(model, {"Training rows": training})
    for name, part, weight in zip(
        model.class_names, training.by_class, training.outcome.rows[1:], strict=False
    ):
        cells = [cell for column in training.columns for cell in _cells(part[column])]
        shown = [is_held for each in training.columns.values() for is_held in _held([each])]
        cells = [cell for cell, is_held in zip(cells, shown, strict=True) if is_held]
        blank = [""] * (len(table) - len(cells) - 2)
        title = f"{model.target or 'class'} = {name}"
        for row, cell in zip(table, [title, _count(weight), *blank, *cells], strict=True):
            row.append(cell)
    return table


def comparison_table(model: Model, training: Population, new: Population) -> Table:
    return _table(model, {"Training rows": training, "New rows": new})


def place_names(distribution: Distribution, levels: Sequence[str] | None = None) -> list[str]:
    """A name for each of the distribution's `rows`."""
    cuts = [_number(cut, 6) for cut in distribution.cuts]
    if cuts:
        inner = (f"{low} to {high}" for low, high in pairwise(cuts))
        bands = [f"up to {cuts[0]}", *inner, f"above {cuts[-1]}"]
    else:
        bands = ["other" if distribution.values else "any value"]
    prefix = "code " * bool(distribution.quartiles)
    apart = [levels[int(v)] if levels else prefix + _number(v, 6) for v in distribution.values]
    return [*bands, *apart, "missing or new" if levels else "missing"]


def _table(model: Model, populations: Mapping[str, Population]) -> Table:
    each = list(populations.values())
    unit = "by weight" * any(abs(p.weight - p.n_rows) > 1e-6 * p.n_rows for p in each)
    table = [
        ["Characteristic", "", *populations],
        ["Rows", unit, *(_count(p.weight) for p in each)],
    ]
    outcomes, target = [p.outcome for p in each], model.target or "outcome"
    if each[0].events is None:
        table += _rows(target, outcomes, model.class_names)
    else:
        table.append([target, "events", *(_share(p.events or 0, p.weight) for p in each)])
        table += _rows(model.scale.time, outcomes, None)
    for position in each[0].columns:
        column = model.schema.columns[position]
        table += _rows(column.name, [p.columns[position] for p in each], column.levels)
    if len(each) == 1:  # No level is new to the training rows.
        table = [[row[0], row[1].replace("missing or new", "missing"), *row[2:]] for row in table]
    return table


def _rows(name: str, parts: list[Distribution], levels: Sequence[str] | None) -> Table:
    rest, *apart, missing = place_names(parts[0].unbanded(), levels)
    labels = ["", *apart, rest, missing]
    rows = zip(_held(parts), labels, *map(_cells, parts), strict=True)
    kept = [cells for is_held, *cells in rows if is_held]
    return [["" if place else name, *cells] for place, cells in enumerate(kept)]


def _cells(distribution: Distribution) -> list[str]:
    """The quartiles, each value, the other values, and the missing."""
    rest, *apart, missing = distribution.unbanded().rows
    spread = "-"
    if distribution.quartiles:
        low, middle, high = (_number(value, 4) for value in distribution.quartiles)
        spread = f"{middle} ({low} to {high})"
    return [spread, *(_share(rows, sum(distribution.rows)) for rows in (*apart, rest, missing))]


def _held(parts: list[Distribution]) -> list[bool]:
    """Which of the `_cells` say something of some part."""
    rest, *apart, missing = map(any, zip(*(part.unbanded().rows for part in parts), strict=True))
    is_number = bool(parts[0].quartiles)
    return [is_number, *apart, rest and not is_number, missing]


def _share(rows: float, total: float) -> str:
    return f"{_count(rows)} ({rows / total:.1%})"


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def _number(value: float, digits: int) -> str:
    is_long = 10 ** (digits - 1) <= abs(value) < 1e15 and digits < 6
    return number_text(float(round(value)) if is_long else significant(value, digits) + 0.0)
