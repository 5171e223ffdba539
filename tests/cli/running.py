"""Running the program on standard input, and reading the CSV that it prints."""

import csv
import io
import sys
from dataclasses import astuple
from unittest.mock import patch

from tests.cli import program


class Result(program.Ending):
    @property
    def columns(self):
        assert self.status == 0, self.err
        header, *rows = csv.reader(io.StringIO(self.out, newline=""))
        return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def run(*arguments, stdin=""):
    with patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))):
        return Result(*astuple(program.run(*arguments)))


def fit(folder, text, *options):
    """The path of a C4.5 model fitted to CSV text."""
    options = ("--method", "c45", "--folds", 0, "--out", folder, *options)
    with patch("evofeat.report.page.report_html", return_value=""):  # its charts are slow
        result = run("fit", "-", *options, stdin=text)
    assert result.status == 0, result.err
    return folder / "model.json"
