"""One simulated cohort, with an outcome of each kind."""

from unittest.mock import patch

import numpy as np
import pandas as pd

from tests.cli.program import run, written

OPTIONS = {
    "classes": [],
    "regression": ["--set", "loss=squared_error"],
    "counts": ["--exposure", "years"],
    "survival": ["--follow-up", "years", "--horizon", 1],
}


def cohort(task, seed=0, shift=0.0, slope=1.0, n_rows=800):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=n_rows), "site": rng.choice(["A", "B"], n_rows)})
    score, years = shift + slope * (table.x + 0.7 * (table.site == "B")), rng.uniform(1, 3, n_rows)
    if task == "counts":
        return table.assign(years=years, y=rng.poisson(np.exp(score) * years))
    if task == "survival":
        times = rng.exponential(np.exp(-score))
        return table.assign(years=np.minimum(times, years), y=(times < years) * 1)
    noisy = score + rng.logistic(size=n_rows)
    return table.assign(y=noisy if task == "regression" else (noisy > 0) * 1)


def fitted_to(task, folder, *options, table=None):
    data = written(cohort(task) if table is None else table, folder / "train.csv")
    with patch("evofeat.report.page.report_html", return_value=""):  # its charts are slow
        ending = run(
            "fit", data, *OPTIONS[task], *options, "--folds", 0, "--jobs", 1, "--out", folder
        )
    assert ending.status == 0, ending.err
    return folder / "model.json"
