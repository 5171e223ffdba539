"""Nearest neighbour as text."""

from evofeat.learners.knn import Knn
from evofeat.model.model import Model
from evofeat.model.wording import feature_names


def describe_knn(model: Model, learner: Knn) -> list[str]:
    return ["Nearest neighbour on", *(f"  {name}" for name in feature_names(model).values())]
