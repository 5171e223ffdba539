"""A folder that keeps the result of each finished job."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.identity import changed_settings, fingerprint
from evofeat.estimators.settings import portable
from evofeat.evaluation.fits.job import Job
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.rows import Rows
from evofeat.search.checkpoint import SealedFile
from evofeat.storage import PathLike, check_writable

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
    """Digests of values, not of pickles, so that they outlast an upgrade."""
    parts = {id(part): part for job in jobs for part in (job.fold.train, job.fold.test)}.values()
    tables = {id(part.source): part.source for part in parts}.values()
    estimators = {id(job.estimator): job.estimator for job in jobs}.values()
    return {
        "data": fingerprint([_table_digest(rows) for rows in tables]),
        "folds": fingerprint([part.positions.astype("<i8") for part in parts]),
        "settings": fingerprint(_settings(list(estimators))),
    }


def _table_digest(rows: Rows) -> str:
    cells = _cells(rows.X)
    return fingerprint([cells, rows.labels, rows.classes.tolist(), rows.weights, rows.groups])


def _cells(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        levels = [list(getattr(dtype, "categories", ())) for dtype in X.dtypes]
        return [list(X.columns), levels, pd.util.hash_pandas_object(X, index=False).to_numpy()]
    if isinstance(X, np.ndarray) and X.dtype != object:
        return [X.shape, X.dtype.str, X]
    return joblib.hash(X)


def _settings(value: Any) -> Any:
    """The value, with each estimator in it as its class and the parameters that shape its model."""
    if isinstance(value, ModelClassifier):
        # A fit that reached its own limit is kept as finished, so that limit shapes the results.
        limit = getattr(value, "max_time", None)
        settings = changed_settings(value) | ({} if limit is None else {"max_time": str(limit)})
        return [type(value).__name__, *sorted(settings.items())]
    if hasattr(value, "get_params") and not isinstance(value, type):
        parameters = sorted(portable(value.get_params(deep=False)).items())
        return [type(value).__name__, *_settings(parameters)]
    return list(map(_settings, value)) if isinstance(value, list | tuple) else value
