"""Running the program in this process."""

import csv
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from evofeat.cli.app import main


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def columns(self):
        assert self.status == 0, self.err
        header, *rows = csv.reader(io.StringIO(self.out, newline=""))
        return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def run(*arguments, stdin=""):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    given, status = io.TextIOWrapper(io.BytesIO(stdin.encode())), 0
    with redirect_stdout(out), redirect_stderr(err), patch.object(sys, "stdin", given):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code or 0
    return Result(status, out.buffer.getvalue().decode(), err.getvalue())


def fit(folder, text, *options):
    """The path of a C4.5 model fitted to CSV text."""
    result = run("fit", "-", "--method", "c45", "--folds", 0, "--out", folder, *options, stdin=text)
    assert result.status == 0, result.err
    return folder / "model.json"
