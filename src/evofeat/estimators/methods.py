"""The estimator behind each method's name."""

import evofeat
from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelEstimator
from evofeat.estimators.parameters import check_choice

METHODS = {
    "evo": "EvoClassifier",
    "gap": "GAPClassifier",
    "kaizen": "KaizenClassifier",
    "genetic-tree": "GeneticTreeClassifier",
    "c45": "C45Classifier",
}
_EVO_FOR = {"regression": "EvoRegressor", "counts": "EvoRegressor", "survival": "EvoSurvival"}


def tasks_of(method: str) -> list[str]:
    return ["classes", *(_EVO_FOR if method == "evo" else ())]


def estimator_class(method: str, task: str = "classes") -> type[ModelEstimator]:
    check_choice("The method", method, METHODS)
    if task not in tasks_of(method):
        raise EvofeatError(
            f"The method {method} only classifies, but the task is {task}. Use the method evo."
        )
    return getattr(evofeat, _EVO_FOR.get(task, METHODS[method]))
