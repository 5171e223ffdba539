"""The exported query as a whole."""

from collections import Counter
from collections.abc import Callable, Sequence

import sqlglot
from sqlglot import exp

from evofeat.errors import EvofeatError
from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.bayes import bayes_scores
from evofeat.export.code.sql.dialects import Dialect, dialect_named
from evofeat.export.code.sql.features import feature_values
from evofeat.export.code.sql.links import linked
from evofeat.export.code.sql.reasons import reason_columns
from evofeat.export.code.sql.scores import Scored
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.sums import additive_scores, linear_scores
from evofeat.export.code.sql.tree import tree_probabilities
from evofeat.export.names import origin
from evofeat.model.model import Model
from evofeat.model.scorers.additive import Additive
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.equation import Equation
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree

_LONGEST_NAME_BYTES = 63
_WRITERS: dict[type, Callable[..., Scored]] = {
    Additive: additive_scores,
    Equation: lambda model, _, values, *__: Scored([values[model.features[0]]]),
    Linear: linear_scores,
    Tree: tree_probabilities,
    Bayes: bayes_scores,
}


def to_sql(
    model: Model, dialect_name: str | None, table: str, keep: Sequence[str], reasons: int = 0
) -> str:
    dialect = dialect_named(dialect_name)
    _refuse_alike_columns(model, dialect)
    steps, exposure = QuerySteps(table_named(table)), None
    steps.begin("columns")
    kept = {name: steps.define(f"kept_{name}", steps.source(sql.quoted(name))) for name in keep}
    if name := model.scale.exposure:
        exposure = steps.define("the_exposure", dialect.read_number(steps.source(sql.quoted(name))))
    values = feature_values(model, dialect, steps)
    scored = _WRITERS[type(model.scorer)](model, model.scorer, values, dialect, steps)
    columns, decided = linked(model, scored, exposure, dialect, steps)
    if reasons:
        columns += reason_columns(model, scored, decided, reasons, dialect, steps)
    wishes, results = zip(*columns, strict=True)
    names = _result_names(wishes, list(kept))
    named = [
        exp.Alias(this=sql.node(result), alias=sql.quoted(name))
        for result, name in zip([*kept.values(), *results], names, strict=True)
    ]
    query = steps.query(named, dialect.keep_apart)
    return f"-- {origin()} for {dialect.title}.\n{query_text(query, dialect)}\n"


def _result_names(wishes: Sequence[str], kept: list[str]) -> list[str]:
    """Engines ignore the case of names, or cut long ones short; a clash gets a number."""
    names: dict[bytes, str] = {}
    for wish in wishes:
        name, count = wish, 1
        while _as_engines_see(name) in names:
            count += 1
            name = f"p{count}{wish[1:]}"
        names[_as_engines_see(name)] = name
    for name in kept:
        if _as_engines_see(name) in names:
            raise EvofeatError(
                f"Cannot keep the column {name!r}: the query gives a column of that name. "
                "Rename it in a view."
            )
    return [*kept, *names.values()]


def _as_engines_see(name: str) -> bytes:
    return name.encode(errors="replace").lower()[:_LONGEST_NAME_BYTES]


def _refuse_alike_columns(model: Model, dialect: Dialect) -> None:
    """Else the engine would silently read one column for both."""
    exposure = [model.scale.exposure] if model.scale.exposure else []
    inputs = list(dict.fromkeys([*model.schema.inputs, *exposure]))
    names = [name.encode(errors="replace") for name in inputs]
    keys = [n.lower() if dialect.ignores_case else n[:_LONGEST_NAME_BYTES] for n in names]
    key_of, counts = dict(zip(inputs, keys, strict=True)), Counter(keys)
    for needed in [*(model.schema.names[column] for column in model.needed_columns()), *exposure]:
        key = key_of[needed]
        if counts[key] > 1:
            alike = " and ".join(repr(name) for name in key_of if key_of[name] == key)
            raise EvofeatError(
                f"{dialect.title} cannot tell the columns {alike} apart. Rename one and refit."
            )


def table_named(name: str) -> exp.Table:
    parts = str(name).split(".")
    if len(parts) > 3 or not all(parts):
        raise EvofeatError(f"{name!r} is not a table's name. Write table, or schema.table.")
    roles = ("this", "db", "catalog")
    return exp.Table(**dict(zip(roles, map(sql.quoted, reversed(parts)), strict=False)))


def query_text(query: exp.Select, dialect: Dialect) -> str:
    engine = sqlglot.Dialect.get_or_raise(dialect.name)
    for division in query.find_all(exp.Div):
        # Its operands are doubles and its divisor is guarded, so sqlglot need add nothing.
        division.set("typed", engine.TYPED_DIVISION)
        division.set("safe", engine.SAFE_DIVISION)
    return query.sql(engine, copy=False, pretty=True, max_text_width=100)
