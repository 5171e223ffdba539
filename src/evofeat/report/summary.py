"""Everything that the report says, as plain data."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from evofeat import __version__
from evofeat.estimators.base import ModelEstimator, model_of
from evofeat.estimators.settings import saved_settings
from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.rows import Rows
from evofeat.model.model import Model
from evofeat.report.features import (
    Profile,
    Scatter,
    profile,
    scatter,
    strongest_first,
    typical_span,
)
from evofeat.report.sample import sample_of

MOST_PROFILES = 20
MOST_COLUMN_PROFILES = 12

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "numba")


@dataclass(frozen=True)
class Summary:
    """`profiles` are of the strongest features, strongest first, and `fell_back` of them all."""

    model: Model
    band_names: list[str]
    band_counts: list[int]
    n_sampled: int
    is_weighted: bool
    profiles: list[Profile]
    fell_back: dict[int, int]
    spans: dict[int, tuple[float, float]]
    scatter: Scatter | None
    estimate: Estimate | None
    front: list[dict[str, Any]]
    history: list[dict[str, Any]]
    settings: dict[str, Any]
    versions: dict[str, str]

    @property
    def n_rows(self) -> int:
        return sum(self.band_counts)


def summarise(estimator: ModelEstimator, training: Rows, estimate: Estimate | None) -> Summary:
    model = model_of(estimator)
    rows = sample_of(model, training)
    # An equation's one formula is the prediction, and no feature to profile.
    features = strongest_first(model, rows) if model.scorer.is_protected else []
    return Summary(
        model=model,
        band_names=rows.band_names,
        band_counts=rows.band_counts.tolist(),
        n_sampled=len(rows.labels),
        is_weighted=training.weights is not None,
        profiles=[profile(model, rows, feature) for feature in _profiled(model, features)],
        fell_back={feature: count for feature, count in rows.fell_back.items() if count},
        spans={feature: typical_span(rows, feature) for feature in features if model.scorer.is_sum},
        scatter=scatter(model, rows, features),
        estimate=estimate,
        front=getattr(estimator, "front_", []),
        history=getattr(estimator, "history_", []),
        settings=saved_settings(estimator),
        versions={"evofeat": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
    )


def _profiled(model: Model, features: list[int]) -> list[int]:
    """Fewer plain columns than formulas, since a tree can use dozens of them."""
    formulas = [f for f in features if not model.features[f].is_column][:MOST_PROFILES]
    columns = [f for f in features if model.features[f].is_column][:MOST_COLUMN_PROFILES]
    return [feature for feature in features if feature in formulas + columns]
