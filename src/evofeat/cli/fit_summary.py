"""What `fit` prints of its held-out estimate, and its JSON."""

from typing import Any

from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.scores.metrics import default_positive
from evofeat.evaluation.scores.tables import (
    CLASS_METRICS,
    difference_column,
    overall_metrics,
    score_table,
    scores_json,
    wrapped,
)
from evofeat.evaluation.scores.wording import metric_title, score_text
from evofeat.model.model import Model

_FROM_THE_ESTIMATE = ("verdict", "sentence", "metric", "design")


def estimate_text(estimate: Estimate, model: Model) -> str:
    differences = difference_column(estimate.model, estimate.metric, estimate.differences)
    sections = [
        wrapped(f"Held-out scores ({estimate.design})"),
        score_table(estimate.scores, overall_metrics(estimate.metric), differences),
        *_positive_class_sections(estimate, model),
        *map(wrapped, [estimate.sentence, *estimate.notes]),
    ]
    return "\n\n".join(sections)


def _positive_class_sections(estimate: Estimate, model: Model) -> list[str]:
    """A table where the user chose the class or its threshold, and else one sentence."""
    if estimate.positive is None:
        return []
    name, point = estimate.classes[estimate.positive], model.operating_point
    if point is None:
        own = estimate.scores[estimate.model]
        scores = [
            f"{metric_title(m)} {score_text(m, own[m].value)}" for m in CLASS_METRICS if m in own
        ]
        return [wrapped(f"Detecting {name}: {', '.join(scores)}.")]
    threshold = "" if point.threshold is None else f" at a threshold of {point.threshold:g}"
    return [wrapped(f"Detecting {name}{threshold}"), score_table(estimate.scores, CLASS_METRICS)]


def fit_json(model: Model, estimate: Estimate | None) -> dict[str, Any]:
    point = model.operating_point
    positive = point.positive if point else default_positive(model.classes)
    return {
        "method": model.method,
        "target": model.target,
        "classes": model.classes.tolist(),
        "positive": None if positive is None else model.classes.tolist()[positive],
        "threshold": point.threshold if point else None,
        "formulas": [model.text(feature) for feature in model.scorer.used_features()],
        "size": model.solution.size,
        "n_numbers": model.count_numbers(),
        **{name: getattr(estimate, name, None) for name in _FROM_THE_ESTIMATE},
        "folds": estimate.n_folds if estimate else 0,
        **scores_json(estimate.scores if estimate else {}),
        "differences": estimate.differences if estimate else {},
        "evidence": _evidence_json(estimate) if estimate else [],
        "notes": estimate.notes if estimate else [],
    }


def _evidence_json(estimate: Estimate) -> list[dict[str, Any]]:
    return [
        {
            "formula": e.formula,
            "found_in": e.found_in,
            "cost": e.cost,
            "optimistic": e.is_optimistic,
        }
        for e in estimate.evidence
    ]
