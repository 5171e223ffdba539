"""`read_table` against `pandas.read_csv` on one file, each in a new process.

python -m benchmarks.speed.reading [--rows N] [--repeats R] [--form NAME]...
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

COLUMNS = 20
FORMS = ["full", "short", "integers", "labelled", "european", "quoted"]
_ROWS_AT_ONCE = 20_000


def write(path, form, rows):
    """In pieces, since a child process inherits its parent's peak of memory."""
    rng = np.random.default_rng(0)
    dialect = _dialect(form) | ({"quoting": 2} if form == "quoted" else {})
    for start in range(0, rows, _ROWS_AT_ONCE):
        values = rng.normal(size=(min(_ROWS_AT_ONCE, rows - start), COLUMNS))
        if form != "full":
            values = (values * 100).astype(int) if form == "integers" else values.round(4)
        table = pd.DataFrame(values).add_prefix("x")
        if form in ("labelled", "european", "quoted"):
            table = table.mask(rng.random(table.shape) < 0.01)
            table["class"] = rng.choice(["ill", "well"], len(table))
        table.to_csv(path, mode="a", header=not start, index=False, **dialect)


def _dialect(form):
    return {"sep": ";", "decimal": ","} if form == "european" else {}


def measure(reader, path, form):
    """CPU seconds, and the growth of the peak resident memory in MB, of one read."""
    from evofeat import read_table

    unit = 2**20 if sys.platform == "darwin" else 2**10
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    table = read_table(path) if reader == "evofeat" else pd.read_csv(path, **_dialect(form))
    seconds = time.process_time() - start
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / unit
    return seconds, megabytes, float(table.iloc[:, :COLUMNS].sum().sum())


def in_new_process(reader, path, form):
    command = [
        sys.executable,
        "-m",
        "benchmarks.speed.reading",
        "--measure",
        reader,
        str(path),
        form,
    ]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(form, rows, repeats):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write(path, form, rows)
        runs = [
            [in_new_process(reader, path, form) for reader in ("evofeat", "pandas")]
            for _ in range(repeats)
        ]
        size = path.stat().st_size / 2**20
    ours, theirs = np.median(runs, axis=0)
    if not np.isclose(ours[2], theirs[2], rtol=1e-9):
        raise SystemExit(f"The readers disagree on the form {form!r}.")
    return (
        f"| {form} | {size:.0f} | {ours[0]:.2f} | {theirs[0]:.2f} | {ours[0] / theirs[0]:.2f} "
        f"| {ours[1]:.0f} | {theirs[1]:.0f} | {ours[1] / max(theirs[1], 1):.2f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--form", action="append", choices=FORMS)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(*options.measure)))
        return
    print("| Form | File MB | evofeat s | pandas s | Ratio | evofeat MB | pandas MB | Ratio |")
    print("|---" * 8 + "|")
    for form in options.form or FORMS:
        print(compare(form, options.rows, options.repeats), flush=True)


if __name__ == "__main__":
    main()
