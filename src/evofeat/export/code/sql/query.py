"""The exported query as a whole."""

from collections import Counter
from collections.abc import Callable, Sequence

import sqlglot
from sqlglot import exp

from evofeat.errors import EvofeatError
from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect, dialect_named
from evofeat.export.code.sql.features import feature_values
from evofeat.export.code.sql.scores import bayes_probabilities, highest, linear_probabilities
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql
from evofeat.export.code.sql.tree import tree_probabilities
from evofeat.export.names import origin, plain_labels
from evofeat.model.model import Model
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree

_LONGEST_NAME_BYTES = 63
_WRITERS: dict[type, Callable[..., list[Sql]]] = {
    Tree: tree_probabilities,
    Linear: linear_probabilities,
    Bayes: bayes_probabilities,
}


def to_sql(model: Model, dialect_name: str | None, table: str, keep: Sequence[str]) -> str:
    dialect = dialect_named(dialect_name)
    _refuse_alike_columns(model, dialect)
    steps = QuerySteps(table_named(table))
    steps.begin("columns")
    kept = {name: steps.define(f"kept_{name}", steps.source(sql.quoted(name))) for name in keep}
    values = feature_values(model, dialect, steps)
    expressions = _WRITERS[type(model.scorer)](model, model.scorer, values, dialect, steps)
    steps.begin("probabilities")
    by_class = zip(model.class_names, expressions, strict=True)
    probabilities = [steps.define(f"p_{name}", value) for name, value in by_class]
    results = [*kept.values(), _prediction(model, probabilities, dialect, steps), *probabilities]
    names = _result_names(model, list(kept))
    named = [
        exp.Alias(this=sql.node(result), alias=sql.quoted(name))
        for result, name in zip(results, names, strict=True)
    ]
    query = steps.query(named, dialect.keep_apart)
    return f"-- {origin()} for {dialect.title}.\n{query_text(query, dialect)}\n"


def _prediction(model: Model, probabilities: list[Sql], dialect: Dialect, steps: QuerySteps) -> Sql:
    """As `Model.decide`: the threshold first, then the first of the likeliest classes."""
    labels, point = plain_labels(model), model.operating_point
    if len(set(map(type, labels))) > 1:
        labels = list(model.class_names)
    candidates, branches = list(zip(probabilities, labels, strict=True)), []
    if point is not None and point.threshold is not None:
        probability, label = candidates.pop(point.positive)
        branches.append((sql.ge(probability, dialect.number(point.threshold)), label))
    rivals = [probability for probability, _ in candidates]
    best = rivals[-1] if len(rivals) <= 2 else steps.define("best_p", highest(dialect, rivals))
    branches += [(sql.ge(probability, best), label) for probability, label in candidates[:-1]]
    return sql.case(*branches, otherwise=candidates[-1][1])


def _result_names(model: Model, kept: list[str]) -> list[str]:
    """Engines ignore the case of names, or cut long ones short; a clash gets a number."""
    names: dict[bytes, str] = {}
    for wish in ["prediction", *(f"p_{name}" for name in model.class_names)]:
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
    names = [name.encode(errors="replace") for name in model.schema.inputs]
    keys = [n.lower() if dialect.ignores_case else n[:_LONGEST_NAME_BYTES] for n in names]
    key_of, counts = dict(zip(model.schema.inputs, keys, strict=True)), Counter(keys)
    for column in model.needed_columns():
        key = key_of[model.schema.names[column]]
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
