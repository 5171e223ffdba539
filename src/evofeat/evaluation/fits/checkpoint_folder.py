"""A folder that keeps the result of each finished job."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from evofeat.errors import EvofeatError
from evofeat.evaluation.fits.job import Job, Result
from evofeat.evaluation.rows import Rows
from evofeat.search.checkpoint import Checkpoint, Snapshot
from evofeat.storage import PathLike

_OF_THE_RUN = {"n_jobs", "verbose", "checkpoint", "max_time"}


class Store:
    """Making one refuses a folder that is unwritable, or that was used for other jobs."""

    def __init__(self, folder: PathLike, jobs: Sequence[Job]) -> None:
        self._folder = Path(folder)
        if self._folder.is_file():
            raise EvofeatError(f"The checkpoint {folder} is a file, but must be a folder here.")
        self._identity = _identity(jobs)
        self._plan = Checkpoint(self._folder / "plan", self._identity)
        try:
            self._plan.resume(int)
        except EvofeatError as error:
            message = str(error).replace(str(self._folder / "plan"), str(self._folder))
            raise EvofeatError(message) from error

    def claim(self) -> None:
        """From now on, the folder belongs to these jobs."""
        self._plan.write(Snapshot(0, 0, 0, []))

    def result(self, number: int) -> Result | None:
        path = self._result_path(number)
        snapshot = Checkpoint(path, self._identity).resume(Result) if path.exists() else None
        return None if snapshot is None else snapshot.state

    def keep(self, number: int, result: Result) -> None:
        Checkpoint(self._result_path(number), self._identity).write(Snapshot(0, 0, result, []))
        self.search_path(number).unlink(missing_ok=True)

    def search_path(self, number: int) -> Path:
        """Where the job's search keeps its own state until it is finished."""
        return self._folder.absolute() / f"{number}.search"

    def _result_path(self, number: int) -> Path:
        return self._folder / f"{number}.result"


def _identity(jobs: Sequence[Job]) -> dict[str, str]:
    parts = [part for job in jobs for part in (job.fold.train, job.fold.test)]
    tables = {id(part.source): part.source for part in parts}
    positions = {id(part): part.positions for part in parts}
    estimators = {id(job.estimator): job.estimator for job in jobs}
    return {
        "data": joblib.hash([_table_digest(rows) for rows in tables.values()]),
        "folds": joblib.hash([joblib.hash(rows) for rows in positions.values()]),
        "settings": joblib.hash([_settings_text(model) for model in estimators.values()]),
    }


def _table_digest(rows: Rows) -> str:
    X = rows.X
    if isinstance(X, pd.DataFrame):
        types = [(str(name), repr(dtype)) for name, dtype in X.dtypes.items()]
        X = [repr(types), pd.util.hash_pandas_object(X, index=False).to_numpy()]
    return joblib.hash([X, rows.labels, repr(rows.classes.tolist()), rows.weights, rows.groups])


def _settings_text(estimator: Any) -> str:
    settings = {
        # The parameters of a nested estimator are listed beside it.
        path: type(value).__name__ if hasattr(value, "get_params") else value
        for path, value in sorted(estimator.get_params().items())
        if path.rpartition("__")[2] not in {*_OF_THE_RUN, "steps"}
    }
    return re.sub(r" at 0x[0-9a-fA-F]+", "", f"{type(estimator).__name__}{settings}")
