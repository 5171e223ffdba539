"""`evofeat predict`."""

from typing import Annotated, Any

import typer

from evofeat.cli.options import ModelPath
from evofeat.cli.piecewise import Keep, computed_csv, print_whole
from evofeat.cli.table_options import Data, with_reading_options
from evofeat.table.options import ReadOptions

Proba = Annotated[bool, typer.Option("--proba", help="Add the probability of each class.")]
Explain = Annotated[
    bool, typer.Option("--explain", help="Add the formula values and the reasons for each row.")
]

_REASONS = 4


@with_reading_options
def predict(
    model: ModelPath,
    data: Data,
    proba: Proba = False,
    explain: Explain = False,
    keep: Keep = None,
    *,
    reading: ReadOptions,
) -> None:
    """Print a model's prediction for each row, in order, as CSV."""
    from evofeat.model.explain import explain as explain_rows
    from evofeat.model.file import load_model

    fitted = load_model(model)[0]
    reasons = 0 if fitted.scorer.why_no_reasons() else min(_REASONS, len(fitted.features))

    def compute(frame: Any) -> list[tuple[str, Any]]:
        shares = fitted.predict_proba(frame)
        columns: list[tuple[str, Any]] = [("prediction", fitted.classes[fitted.decide(shares)])]
        if proba:
            columns += zip([f"p_{name}" for name in fitted.class_names], shares.T, strict=True)
        if fitted.is_scorecard and not explain:
            columns.append(("points", fitted.points(frame)))
        if explain:
            columns += explain_rows(fitted, frame, reasons).drop(columns="prediction").items()
        return columns

    needed = fitted.needed_columns()
    print_whole(computed_csv(data, reading, fitted.schema, needed, compute, keep or ()))
