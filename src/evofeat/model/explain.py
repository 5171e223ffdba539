"""Why each row got its prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.printing import quote_name
from evofeat.model.model import Model
from evofeat.model.scorers.base import Columns

_OWN_NAMES = {
    *("prediction", "probability", "path", "nearest_rows", "distance"),
    *("log_odds_of", "rather_than", "log_odds", "baseline"),
    *("outside_range", "missing", "fell_back"),
}


def explain(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each row of `frame`: its prediction, formula values, reasons and cautions."""
    data = model.encode(frame)
    values = model.feature_values(data)
    proba = model.scorer.predict_proba(values)
    decided = model.decide(proba)
    columns = {
        "prediction": model.classes[decided],
        "probability": proba[np.arange(len(proba)), decided],
        **_value_columns(model, values),
        **model.scorer.explain(model, values, decided),
        **_cautions(model, frame, data),
    }
    return pd.DataFrame(columns, index=frame.index)


def _value_columns(model: Model, values: Floats) -> Columns:
    columns = {}
    for feature in model.scorer.used_features():
        text, column = model.text(feature), values[:, feature]
        if levels := model.levels(feature):
            codes = np.nan_to_num(column, nan=-1).astype(np.int64)
            column = np.array([*levels, None], dtype=object)[codes]
        # In backticks it is still the same formula, and no longer one of our own names.
        columns[f"`{text}`" if text in _OWN_NAMES else text] = column
    return columns


def _cautions(model: Model, frame: pd.DataFrame, data: Floats) -> Columns:
    outside, missing = [], []
    for column in model.needed_columns():
        name, values = model.schema.names[column], data[:, column]
        unread = np.isnan(values)
        if model.schema.columns[column].levels is None:
            low, high = model.ranges.get(column, (-np.inf, np.inf))
            outside.append((f"{quote_name(name)} < {low:.12g}", values < low))
            outside.append((f"{quote_name(name)} > {high:.12g}", values > high))
        else:
            unseen = unread & frame[name].notna().to_numpy()
            outside.append((f"{quote_name(name)} has a new level", unseen))
        missing.append((quote_name(name), unread))
    evaluator = Evaluator(data, model.fills)
    used = {model.text(f): model.features[f] for f in model.scorer.used_features()}
    fell_back = [(text, evaluator.fell_back(formula)) for text, formula in used.items()]
    return {
        "outside_range": _listed(outside, len(data)),
        "missing": _listed(missing, len(data)),
        "fell_back": _listed(fell_back, len(data)),
    }


def _listed(marks: Sequence[tuple[str, Bools]], n_rows: int) -> np.ndarray:
    """For each row, the texts of the marks that it has."""
    texts = np.full(n_rows, "", dtype=object)
    for text, marked in marks:
        earlier = texts[marked]
        texts[marked] = np.where(earlier == "", earlier + text, earlier + f"; {text}")
    return texts
