"""What `recalibrate` prints."""

import numpy as np

from evofeat.evaluation.rows import Part, Rows
from evofeat.evaluation.scores.statistics import Interval
from evofeat.evaluation.scores.tables import score_table, wrapped
from evofeat.evaluation.validation.assessment import ENOUGH_EVENTS
from evofeat.evaluation.validation.recalibration import Recalibrated
from evofeat.formula.printing import number_text
from evofeat.model.model import Model

_SHOWN = ("observed_to_expected", "mean_error", "calibration_slope", "brier", "rmse")


def recalibration_text(old: Model, result: Recalibrated, rows: Rows) -> str:
    scores = {"before": _scores(old, rows), "after": _scores(result.model, rows)}
    metrics = [m for m in _SHOWN if any(m in each for each in scores.values())]
    sentences = [f"Recalibrated on {len(rows):,} rows: {_rule(result, rows.target.task)}."]
    if old.is_scorecard:
        sentences.append("Every row keeps its points; only the risk of each total has changed.")
    if (point := old.operating_point) and point.threshold is not None:
        sentences.append(
            f"The threshold is still a probability of {point.threshold:g}, so decisions change."
        )
    closing = "The scores after are of the rows that set the new numbers: evaluate on others."
    table = [score_table(scores, metrics), wrapped(closing)] if metrics else []
    return "\n\n".join([wrapped(" ".join(sentences)), *table])


def cautions(result: Recalibrated, rows: Rows) -> list[str]:
    count = int(np.bincount(rows.target.strata).min())
    if result.slope == 1 or count >= ENOUGH_EVENTS:
        return result.notes
    noun = "rows" if rows.target.task == "regression" else "rows of the rarest outcome"
    return [*result.notes, f"A slope from only {count} {noun} is unsure. Consider --keep-slope."]


def _rule(result: Recalibrated, task: str) -> str:
    scaled = f"{number_text(result.slope)} * the old total"
    if task == "survival":
        return f"new total = {scaled}, and the baseline survival is that of these rows"
    if len(result.model.classes) > 2:
        return f"each class's new total = its new intercept + {scaled}"
    intercept = result.intercepts[-1] + 0.0
    if task == "classes":
        intercept *= 1 if result.model.positive else -1
        return f"new log odds = {number_text(intercept)} + {scaled.replace('total', 'log odds')}"
    return f"new total = {number_text(intercept)} + {scaled}"


def _scores(model: Model, rows: Rows) -> dict[str, Interval]:
    target = rows.target
    metrics = target.metric_set(None, model).of(target, target.model_answers(model, rows.X))
    scores = metrics(Part.whole(rows).weights)
    return {metric: Interval(value) for metric, value in scores.items() if np.isfinite(value)}
