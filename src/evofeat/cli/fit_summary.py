"""What `fit` and `show` print."""

import shlex
from pathlib import Path
from typing import Any

from evofeat.escaping import printable
from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.scores.tables import (
    CLASS_METRICS,
    OVERALL_METRICS,
    difference_column,
    json_text,
    score_table,
    scores_json,
    wrapped,
)
from evofeat.evaluation.scores.wording import metric_title, score_text
from evofeat.model.describe import describe
from evofeat.model.model import Model

_MOST_LINES_OF_A_MODEL = 40
_FROM_THE_ESTIMATE = ("verdict", "sentence", "metric", "reference", "design")


def model_text(model: Model) -> str:
    subject = "Model" if model.target is None else f"Model of {printable(model.target)}"
    count = model.count_numbers()
    size = f"size {model.solution.size}, {count} fitted number{'s' * (count != 1)}"
    return f"{subject} (method {model.method}, {size})\n\n{describe(model)}"


def abridged_model_text(model: Model, path: Path) -> str:
    lines = model_text(model).split("\n")
    if len(lines) <= _MOST_LINES_OF_A_MODEL:
        return "\n".join(lines)
    shown = lines[: _MOST_LINES_OF_A_MODEL - 10]
    rest = f"... and {len(lines) - len(shown)} more lines: evofeat show {shlex.quote(str(path))}"
    return "\n".join([*shown, printable(rest)])


def estimate_text(estimate: Estimate, model: Model) -> str:
    differences = difference_column(estimate.model, estimate.metric, estimate.differences)
    sections = [
        wrapped(f"Held-out scores ({estimate.design})"),
        score_table(estimate.scores, OVERALL_METRICS, differences),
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


def fit_json(model: Model, estimate: Estimate | None, facts: dict[str, Any]) -> str:
    point = model.operating_point
    positive = point.positive if point else estimate.positive if estimate else None
    return json_text(
        {
            "method": model.method,
            "target": model.target,
            "classes": model.classes.tolist(),
            "positive": None if positive is None else model.classes.tolist()[positive],
            "threshold": point.threshold if point else None,
            "formulas": [model.text(feature) for feature in model.learner.used_features()],
            "size": model.solution.size,
            "n_numbers": model.count_numbers(),
            **{name: getattr(estimate, name, None) for name in _FROM_THE_ESTIMATE},
            "folds": estimate.n_folds if estimate else 0,
            **scores_json(estimate.scores if estimate else {}),
            "differences": estimate.differences if estimate else {},
            "evidence": _evidence_json(estimate) if estimate else [],
            "notes": estimate.notes if estimate else [],
            **facts,
        }
    )


def _evidence_json(estimate: Estimate) -> list[dict[str, Any]]:
    names = ("formula", "found_in", "cost", "is_optimistic")
    return [{name: getattr(evidence, name) for name in names} for evidence in estimate.evidence]
