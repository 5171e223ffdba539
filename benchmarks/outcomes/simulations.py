"""Whether the default search fools itself, on tables whose truth is known.

python -m benchmarks.outcomes.simulations [PART...] [--learner additive]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evofeat import EvoClassifier, EvoRegressor, EvoSurvival

SEEDS = range(10)
RISING = {
    "line": lambda x: x,
    "hinge": lambda x: 1.5 * np.maximum(x, 0),
    "plateau": lambda x: np.tanh(2 * x),
    "step": lambda x: 1.5 * (x > 0.3),
}


def drawn(totals, rng):
    return rng.random(len(totals)) < expit(totals)


def classifier(learner, **settings):
    return EvoClassifier(learner=learner, random_state=0, n_jobs=1, **settings)


def random_labels(learner):
    for shape in [(100, 500), (500, 500), (100, 5000)]:
        counts = []
        for rng in map(np.random.default_rng, SEEDS):
            model = classifier(learner).fit(rng.normal(size=shape), rng.integers(2, size=shape[0]))
            counts.append(len(model.formulas_))
        print(f"Random labels on {shape}: effects {counts}")


def noise_outcomes(learner):
    def times(rng, n):
        return pd.DataFrame({"time": rng.exponential(size=n), "event": rng.random(n) < 0.6})

    outcomes = {
        "normal": (EvoRegressor(), lambda rng, n: rng.normal(size=n)),
        "Student's t, 2 df": (EvoRegressor(), lambda rng, n: rng.standard_t(2, n)),
        "Cauchy": (EvoRegressor(), lambda rng, n: rng.standard_cauchy(n)),
        "lognormal": (EvoRegressor(), lambda rng, n: rng.lognormal(0, 2, n)),
        "Poisson": (EvoRegressor(loss="poisson"), lambda rng, n: rng.poisson(2, n)),
        "overdispersed": (
            EvoRegressor(loss="poisson"),
            lambda rng, n: rng.negative_binomial(0.3, 0.05, n),
        ),
        "times": (EvoSurvival(), times),
    }
    for name, (model, draw) in outcomes.items():
        model.set_params(learner=learner, random_state=0, n_jobs=1)
        for n, width in [(200, 20), (1000, 100)]:
            counts = [
                len(model.fit(rng.normal(size=(n, width)), draw(rng, n)).formulas_)
                for rng in map(np.random.default_rng, SEEDS)
            ]
            print(f"Noise, {name}, {n} x {width}: effects {counts}")


def wide(learner):
    """Five of 2,000 columns matter."""
    for rng in map(np.random.default_rng, range(3)):
        X = rng.normal(size=(6000, 2000))
        y = drawn(X[:, :5] @ [1, -0.8, 0.6, -0.5, 0.4], rng)
        ours = classifier(learner).fit(X[:2000], y[:2000])
        told = LogisticRegression().fit(X[:2000, :5], y[:2000]).score(X[2000:, :5], y[2000:])
        accuracy = ours.score(X[2000:], y[2000:])
        print(f"2,000 x 2,000: {accuracy:.1%}, told the columns {told:.1%}, {ours.formulas_}")


def many_levels(learner):
    for rng in map(np.random.default_rng, range(3)):
        levels, x = rng.integers(200, size=12_000), rng.normal(size=12_000)
        y = drawn(rng.normal(0, 1.5, 200)[levels] + 0.5 * x, rng)
        X = pd.DataFrame({"place": [f"p{level}" for level in levels], "x": x})
        areas = [
            roc_auc_score(y[4000:], model.fit(T[:4000], y[:4000]).predict_proba(T[4000:])[:, 1])
            for model, T in [(classifier(learner), X), (LogisticRegression(), pd.get_dummies(X))]
        ]
        print("200 levels: AUC {:.3f}, one-hot logistic regression {:.3f}".format(*areas))


def turns(learner):
    for n in (300, 3000):
        turned = []
        for rng in map(np.random.default_rng, range(50)):
            X = pd.DataFrame(rng.normal(size=(n, len(RISING))), columns=list(RISING))
            y = drawn(sum(shape(X[name]) for name, shape in RISING.items()), rng)
            rows = classifier(learner).fit(X, y).effects_
            curves = rows[rows.feature.isin(RISING)].groupby("feature").contribution
            turned.append([(curve.diff() < 0).any() for _, curve in curves])
        share, fits = np.mean(np.concatenate(turned)), np.mean(list(map(any, turned)))
        print(f"Rising effects, {n} rows: {share:.1%} turn, in {fits:.0%} of the fits")


def coverage(learner):
    """Of the 95% intervals for flags, with their width over that of the true model's."""
    slopes = {"strong": 1.2, "required": 0.2, "null, required": 0.0, "weak": 0.35}
    for n in (500, 2000):
        found = []
        for rng in map(np.random.default_rng, range(300)):
            X = pd.DataFrame(rng.integers(2, size=(n, len(slopes))), columns=list(slopes))
            X["age"] = rng.normal(size=n)
            y = drawn(X @ [*slopes.values(), 0.8] - 1, rng)
            true = sm.Logit(y, sm.add_constant(X)).fit(disp=0).conf_int()
            X[[f"noise{number}" for number in range(10)]] = rng.normal(size=(n, 10))
            model = classifier(learner, required=["required", "null, required"]).fit(X, y)
            for row in model.summary().dropna(subset="low").itertuples():
                if (name := row.feature.strip("`")) in slopes:
                    low, high = np.log([row.low, row.high])
                    width = (high - low) / np.ptp(true.loc[name])
                    found.append((name, low <= slopes[name] <= high, width))
        by_effect = pd.DataFrame(found, columns=["effect", "covers", "width"]).groupby("effect")
        print(f"{n} rows\n{by_effect.mean().assign(chosen=by_effect.size() / 300).round(3)}")


PARTS = {
    part.__name__: part
    for part in (random_labels, noise_outcomes, wide, many_levels, turns, coverage)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--learner", default="additive")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.parts or PARTS:
        PARTS[name](options.learner)


if __name__ == "__main__":
    main()
