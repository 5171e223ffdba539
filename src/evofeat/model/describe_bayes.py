"""Naive Bayes as text."""

from evofeat.learners.bayes import Bayes
from evofeat.model.model import Model
from evofeat.model.wording import feature_names


def describe_bayes(model: Model, learner: Bayes) -> list[str]:
    return ["Naive Bayes on", *(f"  {name}" for name in feature_names(model).values())]
