"""The section on mistaken classes."""

from typing import Any

from evofeat.evaluation.tasks.classes.metrics import class_risks
from evofeat.evaluation.validation.risks import Risks
from evofeat.report.risk_charts import RARE, calibration_chart
from evofeat.report.tasks.mistakes import ClassPredictions, mistakes


def section(held_out: Any, metric_set: Any) -> dict[str, Any]:
    """The values that `classes.html` shows."""
    (labels, classes), answers = held_out.target.bands(), held_out.answers
    predictions = ClassPredictions(labels, answers.proba, answers.predicted, held_out.weights)
    found = mistakes(predictions, metric_set.positive, metric_set.facts()["threshold"])
    positive = None if metric_set.positive is None else classes[metric_set.positive]
    risks = Risks(*class_risks(labels, answers.proba, metric_set.positive), held_out.weights)
    subject = "the likeliest class" if positive is None else positive
    return {
        "template": "classes.html",
        "classes": classes,
        "positive": positive,
        "mistakes": found,
        "calibration": calibration_chart(risks, f"probability given to {subject}"),
        "is_rare": 0 < risks.observed < RARE,
    }
