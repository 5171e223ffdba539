"""The report: one HTML file that needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from evofeat.estimators.base import ModelEstimator
from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.scores import wording
from evofeat.evaluation.validation.subgroups import Subgroup
from evofeat.export.documents.html import formula_html, model_html
from evofeat.export.documents.plot import effects_figure
from evofeat.export.documents.templating import render
from evofeat.model import characteristics
from evofeat.model.effect_tables import summary_note, summary_table
from evofeat.model.model import Model
from evofeat.model.view import Effects
from evofeat.model.wording import abbreviations, view_of
from evofeat.report import feature_charts, score_charts
from evofeat.report.drawing import chart
from evofeat.report.equation import section as equation_section
from evofeat.report.features import Boxes, Histogram, Profile
from evofeat.report.groups import group_section
from evofeat.report.summary import Summary, summarise
from evofeat.report.tasks.classes import section as class_section
from evofeat.report.tasks.numbers import section as number_section
from evofeat.report.tasks.survival import section as survival_section
from evofeat.table.datasets.account import Account

MOST_CLASSES = 30

_MOST_CURVES = 10  # In one panel. More cannot be told apart, and take half a minute to draw.
_ROOM_IN_A_CARD = 48
_MOST_CLASSES_IN_A_SUMMARY = 5
SECTIONS = {
    "classes": class_section,
    "regression": number_section,
    "counts": number_section,
    "survival": survival_section,
}


def report_html(
    estimator: ModelEstimator,
    rows: Rows,
    *,
    estimate: Estimate | None = None,
    account: Account | None = None,
    cautions: Sequence[str] = (),
    groups: Mapping[str, Mapping[str, Subgroup]] | None = None,
    command: str | None = None,
    seed: int | None = None,
) -> str:
    """The report on a fitted estimator, from the rows that it was fitted on."""
    summary = summarise(estimator, rows, estimate)
    model, shown = summary.model, _shown_classes(summary)
    distributions = {p.feature: _distribution_chart(p, shown) for p in summary.profiles}
    evidence = estimate.evidence if estimate else []
    return render(
        "report.html",
        ("evofeat.report", "evofeat.export.documents"),
        summary=summary,
        model=model,
        estimate=estimate,
        account=account,
        cautions=cautions,
        command=command,
        seed=seed,
        task=rows.target.task,
        errors=estimate and SECTIONS[rows.target.task](estimate.held_out, estimate.metric_set),
        groupings=[group_section(rows.target.task, *each) for each in (groups or {}).items()],
        contrasts=contrasts_of(model),
        characteristics=characteristics.training_table(model),
        characteristics_note=characteristics.NOTE,
        is_weighted=summary.is_weighted,
        rows_name="held-out",
        law=None if model.scorer.is_protected else equation_section(estimator, rows),
        shown_classes=shown,
        most_classes=MOST_CLASSES,
        model_view=Markup(model_html(model, summary.spans)),
        typeset=lambda feature: formula_html(model, feature, _ROOM_IN_A_CARD),
        short_names=abbreviations(model),
        evidence={item.feature: item for item in evidence if item.feature in distributions},
        distributions=distributions,
        charts=_charts(summary, shown),
        stages=score_charts.stages_of(summary.history),
        is_discrete=feature_charts.is_discrete,
        results=wording,
    )


def contrasts_of(model: Model) -> dict[str, Any]:
    """The table of `summary()`. Of very many classes it would fill the page."""
    view = view_of(model)
    rows = summary_table(view) if len(model.classes) <= _MOST_CLASSES_IN_A_SUMMARY else []
    return {"rows": rows, "note": summary_note(view)}


def _shown_classes(summary: Summary) -> dict[int, str]:
    """The classes that charts have room for: the commonest."""
    counts, names = summary.band_counts, summary.band_names
    commonest = sorted(range(len(counts)), key=lambda label: -counts[label])[:MOST_CLASSES]
    return {label: names[label] for label in sorted(commonest)}


def _distribution_chart(profile: Profile, classes: dict[int, str]) -> Markup | None:
    distribution = profile.distribution
    if isinstance(distribution, Histogram):
        return feature_charts.histogram_chart(distribution, profile.cuts, list(classes.values()))
    if isinstance(distribution, Boxes):
        return feature_charts.box_chart(distribution, profile.cuts, classes)
    return None


def _charts(summary: Summary, classes: dict[int, str]) -> dict[str, Markup]:
    charts, estimate = {}, summary.estimate
    if estimate and score_charts.compared(estimate, estimate.metric):
        charts["differences"] = score_charts.difference_chart(estimate)
    view = view_of(summary.model)
    body = view.body
    if isinstance(body, Effects) and body.listings and len(body.start) <= _MOST_CURVES:
        draw = chart("What each effect adds")(effects_figure)
        charts["effects"] = draw(view, summary.model.population)
    if summary.scatter:
        charts["scatter"] = feature_charts.scatter_chart(summary.scatter, classes)
    if summary.front and summary.model.scorer.is_protected:
        charts["front"] = score_charts.front_chart(summary.front, summary.model.solution.size)
    if summary.history:
        charts["progress"] = score_charts.progress_chart(summary.history)
    return charts
