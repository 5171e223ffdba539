"""Why each row got its prediction."""

import re
from collections.abc import Container, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.printing import quote_name
from evofeat.model.model import Model
from evofeat.model.scorers.base import Columns

_OWN_NAMES = re.compile(
    "prediction|probability|path|nearest_rows|distance|log_odds_of|rather_than|log_odds|baseline"
    r"|outside_range|missing|fell_back|undefined|reason_\d+"
)


def explain(
    model: Model, frame: pd.DataFrame, reasons: int = 0, exposure: Floats | None = None
) -> pd.DataFrame:
    """One row for each row of `frame`: its prediction, formula values, reasons and cautions."""
    check_reasons(model, reasons)
    data = model.encode(frame)
    values = model.solution.read(data)
    results, decided = _results(model, values, exposure)
    why = model.scorer.explain(model, values, decided)
    columns = {
        **results,
        **_ranked_reasons(model, why, reasons, len(data)),
        **_value_columns(model, values, results | why),
        **why,
        **_cautions(model, frame, data, values),
    }
    return pd.DataFrame(columns, index=frame.index)


def check_reasons(model: Model, count: Any) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 <= int(count) <= 100:
        raise EvofeatError(f"reasons must be a whole number from 0 to 100, not {count!r}.")
    if count and (message := model.scorer.why_no_reasons()):
        raise EvofeatError(message)


def _results(model: Model, values: Floats, exposure: Floats | None) -> tuple[Columns, Ints | None]:
    """With each row's class, if there are classes."""
    if model.link is not None:
        return model.link.outputs(model.scorer.scores(values)[:, 0], exposure), None
    proba = model.scorer.predict_proba(values)
    decided = model.decide(proba)
    results = {"prediction": model.classes[decided]}
    results["probability"] = proba[np.arange(len(proba)), decided]
    if (points := model.scorer.total_points(values)) is not None:
        results["points"] = points
    return results, decided


def _ranked_reasons(model: Model, why: Columns, count: int, n_rows: int) -> Columns:
    """The features that raise each row's score most. Of equal ones, the more important is first."""
    if not count:
        return {}
    names = list(dict.fromkeys(map(model.text, model.scorer.strongest_first() or ())))
    pushes = np.zeros((n_rows, max(count, len(names))))
    for place, name in enumerate(names):
        pushes[:, place] = why[f"contribution of {name}"]
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
    chosen = np.where(np.take_along_axis(pushes, order, axis=1) > 0, order, -1)
    texts = np.array([*names, None], dtype=object)[chosen]
    return {f"reason_{rank + 1}": texts[:, rank] for rank in range(count)}


def _value_columns(model: Model, values: Floats, taken: Container[str]) -> Columns:
    columns = {}
    for feature in model.scorer.used_features():
        text, column = model.text(feature), values[:, feature]
        column = np.where(np.isinf(column), 0.0, column)  # A factor of its formula is false.
        if levels := model.levels(feature):
            codes = np.nan_to_num(column, nan=-1).astype(np.int64)
            column = np.array([*levels, None], dtype=object)[codes]
        # In backticks it is still the same formula, and no longer one of our own names.
        columns[f"`{text}`" if _OWN_NAMES.fullmatch(text) or text in taken else text] = column
    return columns


def _cautions(model: Model, frame: pd.DataFrame, data: Floats, read: Floats) -> Columns:
    outside, missing = [], []
    for column in model.needed_columns():
        name, values = model.schema.names[column], data[:, column]
        unread = np.isnan(values)
        if model.schema.columns[column].levels is None:
            low, high = model.ranges.get(column, (-np.inf, np.inf))
            values = np.where(np.isin(values, model.scorer.codes().get(column, ())), np.nan, values)
            outside.append((f"{quote_name(name)} < {low:.12g}", values < low))
            outside.append((f"{quote_name(name)} > {high:.12g}", values > high))
        else:
            unseen = model.schema.unseen(frame, column)
            outside.append((f"{quote_name(name)} has a new level", unseen))
        missing.append((quote_name(name), unread))
    evaluator = Evaluator(data, model.fills)
    used = {model.text(feature): feature for feature in model.scorer.used_features()}
    fell_back = [
        (text, evaluator.fell_back(model.features[f]) & np.isfinite(read[:, f]))
        for text, f in used.items()
    ]
    marks = {"outside_range": _listed(outside, len(data)), "missing": _listed(missing, len(data))}
    if not model.scorer.is_protected:
        return {**marks, "undefined": np.isnan(read[:, 0])}
    return {**marks, "fell_back": _listed(fell_back, len(data))}


def _listed(marks: Sequence[tuple[str, Bools]], n_rows: int) -> np.ndarray:
    """For each row, the texts of the marks that it has."""
    texts = np.full(n_rows, "", dtype=object)
    for text, marked in marks:
        earlier = texts[marked]
        texts[marked] = np.where(earlier == "", earlier + text, earlier + f"; {text}")
    return texts
