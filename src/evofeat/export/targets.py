"""A model as text in one of the languages that it exports to."""

from collections.abc import Sequence

from evofeat.errors import EvofeatError, suggestion
from evofeat.model.model import Model

TARGETS = ("python", "sql", "latex", "dot")


def export(
    model: Model,
    to: str,
    dialect: str | None = None,
    table: str = "data",
    keep: Sequence[str] = (),
) -> str:
    """`dialect`, `table` and the columns to `keep` beside the prediction shape the SQL."""
    _check_target(model, to)
    if to == "sql":
        from evofeat.export.code.sql.query import to_sql

        return to_sql(model, dialect, table, [keep] if isinstance(keep, str) else keep or ())
    if dialect is not None or table != "data" or keep:
        raise EvofeatError(
            f"A dialect, a table and columns to keep apply to SQL only. Leave them out for {to}."
        )
    from evofeat.export.code.python.module import to_python
    from evofeat.export.documents.dot import to_dot
    from evofeat.export.documents.latex import to_latex

    return {"python": to_python, "latex": to_latex, "dot": to_dot}[to](model)


def _check_target(model: Model, to: str) -> None:
    if to not in TARGETS:
        raise EvofeatError(
            f"Cannot export to {to!r}. Choose python, sql, latex or dot."
            f"{suggestion(str(to), TARGETS)}"
        )
    model.scorer.check_target(to)
