"""Whatever holds a user's rows in memory, as a pandas frame with distinct text names."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evofeat.errors import EvofeatError


def as_frame(X: Any) -> pd.DataFrame:
    """``X`` as a frame that shares its memory where it can. Unnamed columns are x0, x1, ..."""
    if isinstance(X, pd.DataFrame):
        return _with_text_names(X)
    if _is_polars(X):
        return _from_polars(collected(X))
    if hasattr(X, "to_pandas") and hasattr(X, "schema"):  # as a table of pyarrow has
        return _with_text_names(X.to_pandas())
    if isinstance(X, list) and X and all(isinstance(row, dict) for row in X):
        return _with_text_names(pd.DataFrame(X))
    # One of SciPy's sparse formats is a dict too.
    if isinstance(X, pd.Series | dict) and not hasattr(X, "toarray"):
        raise EvofeatError(
            f"Expected a 2D table of rows and columns, got a {type(X).__name__}. Reshape your "
            "data with pd.DataFrame([X]) if it is one row, or pd.DataFrame(X) if it holds columns."
        )
    values = _as_matrix(X)
    kept = object if values.dtype == object else None
    return pd.DataFrame(values, columns=default_names(values.shape[1]), dtype=kept, copy=False)


def collected(X: Any) -> Any:
    """A lazy frame's rows, which can be counted and picked. Any other table is left as it is."""
    return X.lazy().collect() if _is_polars(X) else X


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def refuse_repeated(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise EvofeatError(f"{count} columns are named {name!r}. Give each its own name.")


def _with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    given = frame.columns.tolist()
    unnamed = given == list(range(len(given)))
    names = default_names(len(given)) if unnamed else [str(name) for name in given]
    refuse_repeated(names)
    if names != given:
        frame = frame.copy(deep=False)
        frame.columns = names
    return frame


def _as_matrix(X: Any) -> np.ndarray:
    if hasattr(X, "toarray"):
        X = X.toarray()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "iuf" else object), np.nan)
    try:
        values = np.asarray(X)
    except ValueError:
        raise EvofeatError("The rows of X differ in length. Use None for a gap.") from None
    if values.dtype.kind in "US":
        # NumPy turns the numbers of a mixed list into text.
        values = np.asarray(X, dtype=object)
    if values.ndim != 2:
        raise EvofeatError(
            f"Expected a 2D table of rows and columns, got {values.ndim}D. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    return values


def _is_polars(X: Any) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(X, polars.DataFrame | polars.LazyFrame)


def _from_polars(frame: Any) -> pd.DataFrame:
    # Column by column, since polars' own to_pandas needs pyarrow.
    columns = {column.name: _from_polars_column(column) for column in frame.get_columns()}
    return pd.DataFrame(columns, copy=False)


def _from_polars_column(column: Any) -> Any:
    polars = sys.modules["polars"]
    if column.dtype == polars.Enum:
        return pd.Categorical(column.to_list(), categories=column.dtype.categories.to_list())
    if column.dtype == polars.Categorical:
        return pd.Categorical(column.to_list())
    if column.dtype == polars.Decimal:
        return column.cast(polars.Float64).to_numpy()
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object)
    return column.to_numpy()
