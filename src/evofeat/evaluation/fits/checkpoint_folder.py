"""A folder that keeps the result of each finished job."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from evofeat.errors import EvofeatError
from evofeat.estimators.identity import fingerprint
from evofeat.evaluation.fits.job import Job
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.rows import Rows
from evofeat.search.checkpoint import SealedFile
from evofeat.storage import PathLike, check_writable
from evofeat.table.frames import as_frame

FORMAT = "evofeat-folds"
VERSION = 1


class CheckpointFolder:
    """Making one refuses a folder that is unwritable, or that was used for other jobs."""

    def __init__(self, folder: PathLike, jobs: Sequence[Job]) -> None:
        self._folder, self._n_jobs = Path(folder), len(jobs)
        if self._folder.is_file():
            raise EvofeatError(f"The checkpoint {folder} is a file, but must be a folder here.")
        self._identity = _identity(jobs)
        self._plan = self._file("plan")
        check_writable(self._plan.path)
        self._plan.read(int)

    def claim(self) -> dict[int, Result]:
        """The finished jobs, by number. From now on, the folder is refused to other jobs."""
        kept = {n: self._file(f"{n}.result").read(Result) for n in range(self._n_jobs)}
        self._plan.write(self._n_jobs)
        return {number: result for number, result in kept.items() if result is not None}

    def keep(self, number: int, result: Result) -> None:
        self._file(f"{number}.result").write(result)
        self.search_path(number).unlink(missing_ok=True)

    def search_path(self, number: int) -> Path:
        """Where the job's search keeps its own state until it is finished."""
        return self._folder.absolute() / f"{number}.search"

    def _file(self, name: str) -> SealedFile:
        return SealedFile(self._folder / name, FORMAT, VERSION, self._identity, self._folder)


def _identity(jobs: Sequence[Job]) -> dict[str, str]:
    """Digests of values, since pickles and pandas' own hashes change with an upgrade."""
    parts = {id(part): part for job in jobs for part in (job.fold.train, job.fold.test)}.values()
    tables = {id(part.source): part.source for part in parts}.values()
    estimators = {id(job.estimator): job.estimator for job in jobs}.values()
    return {
        "data": fingerprint([_table_digest(rows) for rows in tables]),
        "folds": fingerprint([part.positions.astype("<i8") for part in parts]),
        # With each `max_time`, since a fit that reached its own limit is kept as finished.
        "settings": fingerprint(list(estimators)),
    }


def _table_digest(rows: Rows) -> str:
    return fingerprint([_cells(rows.X), *rows.target.identity(), rows.weights, rows.groups])


def _cells(X: Any) -> list[Any]:
    if issparse(X):
        rows = X.tocsr()
        return [X.shape, *(part.astype("<f8") for part in (rows.data, rows.indices, rows.indptr))]
    if isinstance(X, np.ndarray) and X.dtype != object:
        return [X.shape, X.dtype.str, X]
    frame = as_frame(X) if hasattr(X, "columns") else pd.DataFrame(X)
    return [(name, _column_digest(values)) for name, values in frame.items()]


def _column_digest(values: pd.Series) -> str:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.cat.codes.to_numpy(), values.cat.categories
    elif pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy("<f8", na_value=np.nan)
        # The bits of a NaN and the sign of a zero depend on what computed them.
        return fingerprint(np.where(np.isnan(numbers), np.nan, numbers + 0.0))
    else:
        codes, distinct = pd.factorize(values.astype(object).map(str, na_action="ignore"))
    return fingerprint([codes.astype("<i8"), json.dumps(list(map(str, distinct)))])
