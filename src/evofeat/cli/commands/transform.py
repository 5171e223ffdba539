"""`evofeat transform`."""

from typing import Any

from evofeat.cli.importing import importing
from evofeat.cli.options import ModelPath
from evofeat.cli.piecewise import Keep, computed_csv, print_whole
from evofeat.cli.table_options import Data, with_reading_options
from evofeat.errors import EvofeatError
from evofeat.table.options import ReadOptions


@with_reading_options
def transform(model: ModelPath, data: Data, keep: Keep = None, *, reading: ReadOptions) -> None:
    """Print a model's features for each row, in order, as CSV."""
    with importing():
        import numpy as np
        import pandas as pd

        from evofeat.model.file import load_model

    fitted = load_model(model)[0]
    if not fitted.features:
        raise EvofeatError("The model has no features: it predicts the same for every row.")

    def compute(frame: pd.DataFrame) -> list[tuple[str, Any]]:
        columns = []
        for feature, values in enumerate(fitted.transform(frame).T):
            if levels := fitted.levels(feature):
                values = pd.Categorical.from_codes(
                    np.nan_to_num(values, nan=-1).astype(int), levels
                )
            columns.append((fitted.text(feature), values))
        return columns

    needed = fitted.needed_columns(all_features=True)
    print_whole(computed_csv(data, reading, fitted.schema, needed, compute, keep or ()))
