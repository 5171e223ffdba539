"""The validation report: a saved model on new rows, as one HTML file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from evofeat import __version__
from evofeat.evaluation.scores import wording
from evofeat.evaluation.scores.tables import interval_text
from evofeat.evaluation.validation import drift
from evofeat.evaluation.validation.assessment import Assessment
from evofeat.evaluation.validation.risks import Band, Risks, risks_in
from evofeat.evaluation.validation.subgroups import is_off, mean_text
from evofeat.export.documents.html import model_html
from evofeat.export.documents.palette import class_colour
from evofeat.export.documents.templating import render
from evofeat.model import characteristics
from evofeat.model.model import Model
from evofeat.report import risk_charts
from evofeat.report.groups import group_section
from evofeat.report.page import MOST_CLASSES, SECTIONS, contrasts_of

_MOST_CURVES = 8


def validation_html(
    assessment: Assessment,
    points: np.ndarray | None,
    facts: Mapping[str, str],
    notes: Sequence[str],
) -> str:
    """`points` holds a scorecard's totals, `facts` name the run, and `notes` are on the reading."""
    model, rows, task = assessment.model, assessment.rows, assessment.rows.target.task
    table = []
    if assessment.drift and model.population:
        table = characteristics.comparison_table(model, model.population, assessment.drift.new)
    return render(
        "validation.html",
        ("evofeat.report", "evofeat.export.documents"),
        assessment=assessment,
        model=model,
        task=task,
        facts={**facts, "Version": f"evofeat {__version__}"},
        notes=notes,
        metrics=assessment.metrics,
        errors=SECTIONS[task](rows, assessment.metric_set),
        of_risks=_of_risks(assessment, points),
        by_class=_by_class(assessment) if len(model.classes) > 2 else None,
        groupings=[group_section(task, *each) for each in assessment.groups.items()],
        contrasts=contrasts_of(model),
        characteristics=table,
        characteristics_note=characteristics.NOTE,
        model_view=Markup(model_html(model)),
        is_weighted=bool((rows.weights != 1).any()),
        rows_name="new",
        most_classes=MOST_CLASSES,
        limits=drift,
        prediction_name=_prediction_name(model),
        results=wording,
        interval_text=interval_text,
        is_off=is_off,
        risk_text=lambda share: mean_text("classes", share),
    )


def _prediction_name(model: Model) -> str:
    """What the bands of the prediction's drift are of."""
    if model.link is not None:
        return model.scale.unit if model.scale.hazards else model.target or ""
    is_class = model.population is not None and model.population.prediction.values
    return "likeliest class" if is_class else f"probability of {model.class_names[1]}"


def _of_risks(assessment: Assessment, points: np.ndarray | None) -> dict[str, Any] | None:
    """The charts and score bands of one event, if the rows hold it and others too."""
    risks, facts = risks_in(assessment.rows, assessment.metric_set), assessment.metric_set.facts()
    if risks is None or not risks.has_both:
        return None
    scores, in_use = assessment.overall.scores, None
    event = str(facts["positive"]) if "positive" in facts else f"the event by {facts['horizon']:g}"
    if "sensitivity" in scores:
        in_use = 1 - scores["specificity"].value, scores["sensitivity"].value
        event = f"{assessment.model.target or 'class'} = {event}"
    return {
        "event": event,
        "roc": risk_charts.roc_chart({event: risks.roc()}, in_use),
        "separation": risk_charts.separation_chart(risks, event),
        "spread": risk_charts.spread_chart(risks, event),
        "decision": risk_charts.decision_chart(risks, facts.get("threshold")),
        "bands": _bands(risks, points),
    }


def _bands(risks: Risks, points: np.ndarray | None) -> list[dict[str, Any]]:
    """The riskiest first, each with the share of all events that it and those above it hold."""
    bands = risks.bands()[::-1]
    captured = np.cumsum([band.events for band in bands])

    def ends(values: np.ndarray | None, band: Band) -> list[float] | None:
        return (
            None if values is None else np.unique(np.quantile(values[band.rows], [0, 1])).tolist()
        )

    return [
        {"band": band, "risks": ends(risks.risks, band), "points": ends(points, band), "up": share}
        for band, share in zip(bands, captured / captured[-1], strict=True)
    ]


def _by_class(assessment: Assessment) -> dict[str, Any]:
    """Each of the commonest classes against the rest."""
    rows, names = assessment.rows, assessment.model.class_names
    labels, proba = rows.target.strata, rows.answers.proba
    assert proba is not None
    totals = np.bincount(labels, rows.weights, len(names))[: len(names)]
    table, curves = {}, {}
    for label in np.argsort(-totals, kind="stable")[:MOST_CLASSES]:
        risks, area = Risks(labels == label, proba[:, label], rows.weights), None
        if risks.has_both:
            curves[names[label]] = roc = risks.roc()
            area = float(np.diff(roc.others) @ (roc.events[1:] + roc.events[:-1]) / 2)
        table[names[label]] = risks.band(np.arange(len(labels))), area
    drawn = dict(list(curves.items())[:_MOST_CURVES])
    colours = {name: class_colour(label) for label, name in enumerate(names)}
    return {"table": table, "roc": risk_charts.roc_chart(drawn, None, colours) if drawn else None}
