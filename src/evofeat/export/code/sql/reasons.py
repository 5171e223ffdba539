"""Each row's strongest reasons in SQL, as `explain` ranks them."""

from sqlglot import exp

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.scores import Scored, highest
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case
from evofeat.model.model import Model

_BELOW_ANY_SCORE = -1e305


def reason_columns(
    model: Model, scored: Scored, decided: Sql, count: int, dialect: Dialect, steps: QuerySteps
) -> list[tuple[str, Sql]]:
    """Takes the largest contribution above 0, sets it to 0, and so on."""
    steps.begin("reasons")
    pushes, zero, found = (
        _contributions(model, scored, decided, dialect, steps),
        dialect.number(0),
        [],
    )
    for _ in range(min(count, len(pushes))):
        top = steps.part("top", highest(dialect, pushes))
        firsts = [(sql.ge(push, top), place) for place, push in enumerate(pushes)]
        chosen = steps.part("chosen", case((sql.le(top, 0), -1), *firsts))
        found.append(case(*enumerate(scored.parts), on=chosen))
        if len(found) < count:
            pushes = [
                steps.part("push", case((sql.eq(chosen, place), zero), otherwise=push))
                for place, push in enumerate(pushes)
            ]
    found += [sql.cast(exp.Null(), "TEXT") for _ in range(count - len(found))]
    return [(f"reason_{rank}", reason) for rank, reason in enumerate(found, 1)]


def _contributions(
    model: Model, scored: Scored, decided: Sql, dialect: Dialect, steps: QuerySteps
) -> list[Sql]:
    zero, n_classes = dialect.number(0), len(model.classes)
    parts = [[zero if p is None else p for p in part] for part in scored.parts.values()]
    if n_classes > 2:
        others = [
            steps.part("other", case((sql.eq(decided, label), _BELOW_ANY_SCORE), otherwise=score))
            for label, score in enumerate(scored.scores)
        ]
        best = steps.define("rival_score", highest(dialect, others))
        rival = case(*((sql.ge(other, best), label) for label, other in enumerate(others)))
        rival = steps.define("rival_number", rival)
        pushes = [
            sql.sub(*(case(*enumerate(p), on=side) for side in (decided, rival))) for p in parts
        ]
    elif n_classes:
        pushes = [sql.sub(part[model.positive], part[1 - model.positive]) for part in parts]
    else:
        pushes = [part[0] for part in parts]
    return [steps.part("push", dialect.typed(push)) for push in pushes]
