"""Read a file as a table."""

from pathlib import Path

import pandas as pd

from evofeat.table.arff import read_arff


def read_table(source: str | Path) -> pd.DataFrame:
    path = Path(source)
    if path.suffix == ".arff":
        return read_arff(path.read_text().splitlines())
    return pd.read_csv(path)
