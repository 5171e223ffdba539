"""What a new user waits for, beside importing the libraries: wall seconds on a quiet machine.

python -m benchmarks.speed.first_minute [TABLE] [--repeats N]

TABLE is a file whose last column is the target; by default a made-up one of 1,000 x 10.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.speed.scale import planted


def seconds(arguments, cache):
    started, environment = time.perf_counter(), os.environ | {"EVOFEAT_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    return time.perf_counter() - started


def measure(table, folder, repeats):
    fit, model = ["-m", "evofeat", "fit", table, "--out", folder], folder / "model.json"
    commands = {
        "fit": fit,
        "fit --folds 0": [*fit, "--folds", "0"],
        "import scikit-learn and matplotlib": ["-c", "import sklearn.ensemble, matplotlib.figure"],
        "predict": ["-m", "evofeat", "predict", model, table],
        "show": ["-m", "evofeat", "show", model],
        "export --to python": ["-m", "evofeat", "export", model, "--to", "python"],
        "export --to sql": ["-m", "evofeat", "export", model, "--to", "sql"],
        "import pandas": ["-c", "import pandas"],
    }
    first = {"fit, with an empty compile cache": seconds(fit, folder / "cache")}
    runs = [{n: seconds(c, folder / "cache") for n, c in commands.items()} for _ in range(repeats)]
    return pd.DataFrame([first, *runs]).median()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, (X, y) = Path(name), planted(1000, 10)
        pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(folder / "a.csv", index=False)
        times = measure(options.table or folder / "a.csv", folder, options.repeats)
    print(times.round(2).to_string())


if __name__ == "__main__":
    main()
