"""Our models and their peers, each as a function that fits a suite's training rows."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evofeat
from benchmarks.peers.models import encoder
from evofeat.search.evo.effects.tuning import TUNINGS


def ours(suite, train, seed, tunings=TUNINGS, **settings):
    settings = {"random_state": seed, "n_jobs": 1, **settings}
    extras = {"exposure": train.exposure} if suite == "counts" else {}
    if suite in ("regression", "counts"):
        model = evofeat.EvoRegressor(loss="poisson" if extras else "auto", **settings)
    else:
        model = (evofeat.EvoSurvival if suite == "survival" else evofeat.EvoClassifier)(**settings)
    model._tunings = tunings
    return model.fit(train.X, train.y, **extras)


def linear(suite, train, seed):
    """Logistic, ridge, Poisson or Cox regression."""
    if suite == "survival":
        from sksurv.linear_model import CoxPHSurvivalAnalysis

        model = CoxPHSurvivalAnalysis(alpha=1.0)
    elif suite == "counts":
        model = PoissonRegressor(alpha=1e-3, max_iter=1000)
    else:
        model = Ridge() if suite == "regression" else LogisticRegression(max_iter=2000)
    return _fitted(suite, train, StandardScaler(), model)


def forest(suite, train, seed):
    if suite == "survival":
        from sksurv.ensemble import RandomSurvivalForest

        model = RandomSurvivalForest(100, min_samples_leaf=15, random_state=seed)
    elif suite in ("regression", "counts"):
        model = RandomForestRegressor(100, max_features=0.5, random_state=seed)
    else:
        model = RandomForestClassifier(300, random_state=seed)
    return _fitted(suite, train, model)


def lightgbm(suite, train, seed):
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if suite in ("regression", "counts") else LGBMClassifier
    objective = "poisson" if suite == "counts" else None
    return _fitted(suite, train, kind(objective=objective, random_state=seed, n_jobs=1, verbose=-1))


def ebm(suite, train, seed):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if suite == "regression" else ExplainableBoostingClassifier
    return _fitted(suite, train, kind(outer_bags=2, random_state=seed, n_jobs=1))


def _fitted(suite, train, *steps):
    pipeline, y, extras = make_pipeline(encoder(), *steps), train.y, {}
    if suite == "survival":
        y = np.rec.fromarrays([y["event"] > 0, y["time"]], names="event,time")
    if train.exposure is not None:
        y, extras = y / train.exposure, {f"{pipeline.steps[-1][0]}__sample_weight": train.exposure}
    return pipeline.fit(train.X, y, **extras)


MODELS = {
    "evo": ours,
    "evo-linear": partial(ours, learner="linear"),
    "evo-tree": partial(ours, learner="tree"),
    **{peer.__name__: peer for peer in (linear, forest, lightgbm, ebm)},
}
TOO_SLOW = {("ebm", "ames")}  # Its 300 indicator columns take over ten minutes a fit.
USUAL = {"counts": ["evo", "linear", "lightgbm"], "survival": ["evo", "linear", "forest"]}
