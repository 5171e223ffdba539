"""`example:loans`: a simulated table of 4,000 loans. No row is a real person's."""

import numpy as np
import pandas as pd

_ROWS = 4000
_RISK_OF_JOB = {"permanent": -0.3, "retired": -0.3, "self-employed": 0.4, "temporary": 0.9}
_NO_RECORD = -9


def simulated_loans() -> pd.DataFrame:
    """Default depends on the share of income that goes on debt, the bureau's score, the job and
    late payments. The other columns are only correlated with those, or are noise."""
    # Unlike a Generator's, this stream is the same in every release of NumPy.
    rng = np.random.RandomState(0)
    job = rng.choice(list(_RISK_OF_JOB), _ROWS, p=[0.6, 0.1, 0.17, 0.13])
    age = np.where(job == "retired", rng.randint(62, 80, _ROWS), rng.randint(21, 65, _ROWS))
    income = np.exp(rng.normal(7.7 + 0.008 * np.minimum(age, 55), 0.55)).round(-1)
    debt = (income * rng.beta(2.5, 5, _ROWS)).round(-1)
    score = rng.normal(650 + age, 65).clip(400, 850).round()
    late = rng.poisson(np.exp((600 - score) / 110))
    has_record = rng.random_sample(_ROWS) > 0.06
    log_odds = (
        -2.9
        + 3.4 / (1 + np.exp((0.45 - debt / income) / 0.05))
        + np.where(has_record, (690 - score.clip(520, 780)) / 75, 0.7)
        + pd.Series(job).map(_RISK_OF_JOB).to_numpy()
        + 0.35 * np.minimum(late, 4)
    )
    columns = {
        "age": age,
        "job": job,
        "monthly_income": income.astype(int),
        "monthly_debt": debt.astype(int),
        "bureau_score": np.where(has_record, score, _NO_RECORD).astype(int),
        "late_payments": late,
        "years_at_address": (rng.beta(1, 3, _ROWS) * (age - 18)).astype(int),
        "region": rng.choice(["east", "north", "south", "west"], _ROWS),
        "default": np.where(rng.logistic(size=_ROWS) < log_odds, "yes", "no"),
    }
    return pd.DataFrame(columns)
