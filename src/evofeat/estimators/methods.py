"""The estimator behind each method's name."""

import evofeat
from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.parameters import check_choice

METHODS = {
    "evo": "EvoClassifier",
    "gap": "GAPClassifier",
    "kaizen": "KaizenClassifier",
    "genetic-tree": "GeneticTreeClassifier",
    "c45": "C45Classifier",
}


def estimator_class(method: str) -> type[ModelClassifier]:
    check_choice("The method", method, METHODS)
    return getattr(evofeat, METHODS[method])
