"""Small simulated tables whose outcomes are no classes."""

import numpy as np
import pandas as pd


def columns(n_rows, rng):
    X = pd.DataFrame(rng.uniform(1, 3, (n_rows, 3)).round(2), columns=["dose", "weight", "noise"])
    return X.assign(site=rng.choice(["north", "south"], n_rows))


def signal(X):
    return X.dose / X.weight + 0.5 * (X.site == "north")


def amounts(n_rows=300, seed=0, loss="squared_error"):
    rng = np.random.default_rng(seed)
    X = columns(n_rows, rng)
    if loss == "gamma":
        return X, (np.exp(signal(X)) * rng.gamma(20, 1 / 20, n_rows)).rename("cost")
    return X, (2 + 2 * signal(X) + rng.normal(0, 0.4, n_rows)).rename("cost")


def counts(n_rows=300, seed=0):
    """Overdispersed, with twice the variance of a Poisson's."""
    rng = np.random.default_rng(seed)
    X, years = columns(n_rows, rng), pd.Series(rng.uniform(0.5, 6, n_rows).round(1), name="years")
    return X, pd.Series(rng.negative_binomial(years * np.exp(signal(X)), 0.5), name="claims"), years


def survival(n_rows=300, seed=0):
    """The hazard is exp(signal) / 20, and times are tied."""
    rng = np.random.default_rng(seed)
    X = columns(n_rows, rng)
    times, ends = rng.exponential(20 / np.exp(signal(X))), rng.uniform(2, 20, n_rows)
    return X, pd.DataFrame(
        {"time": np.ceil(np.minimum(times, ends) * 10) / 10, "event": times < ends}
    )
