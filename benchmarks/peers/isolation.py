"""Run a slow peer in a process of its own, which may be another environment's, under a limit."""

import json
import os
import resource
import signal
import subprocess
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import models

ROOT = Path(__file__).parents[2]
LIMIT_SECONDS = 150
FAILED = 3
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# autofeat goes through sets of names, so its seed alone does not fix its model.
FIXED_SET_ORDER = {"PYTHONHASHSEED": "0"}


class Unfinished(Exception):
    """The peer gave no model. The message says why, as the end of a sentence about it."""


def own_python(peer, requirements):
    """The interpreter of the peer's own environment, which is made at first use."""
    folder = ROOT / f".venv-{peer}"
    python, installed = folder / "bin" / "python", folder / ".installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.touch()
    return python


def isolated(peer, X, y, X_test, seed, requirements=(), limit=LIMIT_SECONDS):
    """The `Outcome` of a function of `models`, or `Unfinished`. `limit` is in CPU seconds."""
    python = own_python(peer, requirements) if requirements else sys.executable
    encoder = models.encoder().fit(X)
    rows = [encoder.transform(X).tolist(), y.tolist(), encoder.transform(X_test).tolist()]
    child = subprocess.run(
        [python, "-m", "benchmarks.peers.isolation"],
        input=json.dumps([peer, *rows, seed, limit]),
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=os.environ | ONE_THREAD | FIXED_SET_ORDER,
    )
    if child.returncode == -signal.SIGXCPU:
        raise Unfinished(f"was stopped after {limit} s")
    if child.returncode == FAILED:
        raise Unfinished("raised an error")
    child.check_returncode()
    classes, proba, *figures = json.loads(child.stdout.splitlines()[-1])
    return models.Outcome(np.array(classes), np.array(proba), *figures)


def main():
    peer, X, y, X_test, seed, limit = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 10))
    warnings.simplefilter("ignore")
    try:
        outcome = getattr(models, peer)(pd.DataFrame(X), np.array(y), pd.DataFrame(X_test), seed)
    except (ArithmeticError, ValueError):
        traceback.print_exc()
        sys.exit(FAILED)
    print(json.dumps(list(vars(outcome).values()), default=lambda array: array.tolist()))


if __name__ == "__main__":
    main()
