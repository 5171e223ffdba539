"""Running the command line, in this process or in its own."""

import csv
import io
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from evofeat.cli.app import main

QUICK_GAP = ["--method", "gap", "--set", "population_size=8"]


@dataclass(frozen=True)
class Ending:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def columns(self):
        assert self.status == 0, self.err
        header, *rows = csv.reader(io.StringIO(self.out, newline=""))
        return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))

    @property
    def error(self):
        """The one message of a refusal."""
        assert self.status == 2, self.err
        assert not self.out
        assert self.err.count("Error:") == 1
        return self.err.partition("Error:")[2]


def run(*arguments, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        main(list(map(str, arguments)))
    return Ending(ending.value.code, out.getvalue(), err.getvalue())


def fit(folder, text, *options):
    """The path of a C4.5 model fitted to CSV text."""
    options = ("--method", "c45", "--folds", 0, "--out", folder, *options)
    with patch("evofeat.report.page.report_html", return_value=""):  # its charts are slow
        result = run("fit", "-", *options, stdin=text)
    assert result.status == 0, result.err
    return folder / "model.json"


@contextmanager
def started(*arguments):
    """The program in a process group of its own, as a shell would start it."""
    command = [sys.executable, "-m", "evofeat", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # Tests that run as a background job would pass on that job's deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, start_new_session=True, preexec_fn=listen, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def patients(rows=90, seed=0):
    """A small table with a gap, a categorical column and a noisy rule."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(1, 9, (rows, 2)).round(2), columns=["dose", "weight"])
    table["site"] = rng.choice(["north", "south"], rows)
    is_ill = table.dose / table.weight + rng.normal(0, 0.3, rows) > 1.2
    table.loc[3, "dose"] = np.nan
    return table.assign(state=np.where(is_ill, "ill", "well"))


def written(table, path):
    table.to_csv(path, index=False)
    return path
