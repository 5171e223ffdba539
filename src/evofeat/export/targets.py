"""A model as text in one of the languages that it exports to."""

from collections.abc import Sequence

from evofeat.errors import EvofeatError, suggestion
from evofeat.model.explain import check_reasons
from evofeat.model.model import Model

TARGETS = ("python", "sql", "latex", "dot", "calculator")


def export(
    model: Model,
    to: str,
    dialect: str | None = None,
    table: str = "data",
    keep: Sequence[str] = (),
    reasons: int = 0,
) -> str:
    """`dialect`, `table`, the columns to `keep` and the number of `reasons` shape the SQL."""
    _check_target(model, to)
    if to == "sql":
        from evofeat.export.code.sql.query import to_sql

        check_reasons(model, reasons)
        kept = [keep] if isinstance(keep, str) else keep or ()
        return to_sql(model, dialect, table, kept, reasons)
    if dialect is not None or table != "data" or keep or reasons:
        raise EvofeatError(
            "A dialect, a table, columns to keep and reasons apply to SQL only. "
            f"Leave them out for {to}."
        )
    from evofeat.export.code.calculator.page import to_calculator
    from evofeat.export.code.python.module import to_python
    from evofeat.export.documents.dot import to_dot
    from evofeat.export.documents.latex import to_latex

    writers = {"python": to_python, "latex": to_latex, "dot": to_dot, "calculator": to_calculator}
    return writers[to](model)


def _check_target(model: Model, to: str) -> None:
    if to not in TARGETS:
        raise EvofeatError(
            f"Cannot export to {to!r}. Choose python, sql, latex, dot or calculator."
            f"{suggestion(str(to), TARGETS)}"
        )
    model.scorer.check_target(to)
