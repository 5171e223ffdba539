"""The two files of `fit`, kept a pair even if another run writes into the same folder."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from evofeat.cli.output import tell_notes
from evofeat.errors import EvofeatError
from evofeat.estimators.base import model_of
from evofeat.estimators.settings import saved_settings
from evofeat.model.file import model_bytes
from evofeat.storage import check_writable, write_atomically


def check_folder(folder: Path) -> None:
    if folder.is_file():
        raise EvofeatError(f"--out must name a folder, but {folder} is a file.")


class OutputFolder:
    def __init__(self, folder: Path, checkpoint: Path | None) -> None:
        self._folder, self._saved = folder, b""
        outputs = self.model_path, self.report_path
        check_folder(folder)
        if checkpoint and checkpoint.resolve() in [path.resolve() for path in outputs]:
            raise EvofeatError("The checkpoint cannot be one of the outputs. Name another file.")
        for path in (*outputs, *filter(None, [checkpoint])):
            check_writable(path)

    @property
    def model_path(self) -> Path:
        return self._folder / "model.json"

    @property
    def report_path(self) -> Path:
        return self._folder / "report.html"

    def save_model(self, estimator: Any) -> None:
        self._saved = model_bytes(model_of(estimator), saved_settings(estimator))
        write_atomically(self.model_path, self._saved)
        self._remove_report()

    def save_report(self, html: bytes) -> None:
        """If another run has replaced the model, both files go into a new folder within."""
        if self._holds_own_model():
            write_atomically(self.report_path, html)
            if self._holds_own_model():
                return
            self._remove_report()
        shared = self._folder
        self._folder = shared / f"run-{secrets.token_hex(4)}"
        write_atomically(self.model_path, self._saved)
        write_atomically(self.report_path, html)
        tell_notes([], [f"Another run has written to {shared}, so this one is in {self._folder}."])

    def _holds_own_model(self) -> bool:
        with suppress(FileNotFoundError):
            return self.model_path.read_bytes() == self._saved
        return False

    def _remove_report(self) -> None:
        """It describes a model that has been replaced."""
        with suppress(OSError):
            self.report_path.unlink()
