"""Evolve a few readable formulas and a small model from a table.

The names in ``__all__`` are the public interface; every submodule is private.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `evofeat --help` loads neither numba nor scikit-learn.
_MODULE_OF = {
    "C45Classifier": "evofeat.estimators.c45",
    "EvoClassifier": "evofeat.estimators.evo",
    "EvoRegressor": "evofeat.estimators.regressor",
    "EvoSurvival": "evofeat.estimators.survival",
    "EvofeatError": "evofeat.errors",
    "EvofeatWarning": "evofeat.errors",
    "GAPClassifier": "evofeat.estimators.gap",
    "GeneticTreeClassifier": "evofeat.estimators.genetic_tree",
    "KaizenClassifier": "evofeat.estimators.kaizen",
    "compare": "evofeat.evaluation.compare",
    "load": "evofeat.estimators.loading",
    "read_table": "evofeat.table.read",
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'evofeat' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
