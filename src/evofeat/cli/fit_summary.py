"""What `fit` prints of its held-out estimate, and its JSON."""

from collections.abc import Mapping
from typing import Any

from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.scores.tables import (
    difference_column,
    score_table,
    scores_json,
    wrapped,
)
from evofeat.evaluation.tasks.base import Target
from evofeat.evaluation.validation.subgroups import Subgroup, groups_json
from evofeat.model.model import Model

_FROM_THE_ESTIMATE = ("verdict", "sentence", "metric", "design")


def estimate_text(estimate: Estimate) -> str:
    differences = difference_column(estimate.model, estimate.metric, estimate.differences)
    sections = [
        wrapped(estimate.headline.text),
        wrapped(f"Held-out scores ({estimate.design})"),
        score_table(estimate.scores, [*estimate.metric_set.overall, estimate.metric], differences),
        *estimate.metric_set.further_text(estimate.scores),
        *map(wrapped, [estimate.sentence, *estimate.notes]),
    ]
    return "\n\n".join(sections)


def fit_json(
    model: Model,
    target: Target,
    estimate: Estimate | None,
    groups: Mapping[str, Mapping[str, Subgroup]],
) -> dict[str, Any]:
    metrics = estimate.held_out.metrics(estimate.metric_set) if estimate else []
    return {
        "method": model.method,
        "target": model.target,
        "task": target.task,
        **target.facts(model),
        **target.metric_set(None, model).facts(),
        "formulas": [model.text(feature) for feature in model.scorer.used_features()],
        "size": model.solution.size,
        "n_numbers": model.count_numbers(),
        **{name: getattr(estimate, name, None) for name in _FROM_THE_ESTIMATE},
        "headline": estimate.headline.text if estimate else None,
        "folds": estimate.n_folds if estimate else 0,
        **scores_json(estimate.scores if estimate else {}, metrics),
        "groups": groups_json(groups, metrics),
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
