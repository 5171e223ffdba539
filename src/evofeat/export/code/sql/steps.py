"""A query as a chain of steps, each of which names values for the later ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from evofeat.escaping import printable
from evofeat.export.code.sql.syntax import Sql, node
from evofeat.export.names import Names

_SOURCE = "source"
# A result may have 1,664 columns in PostgreSQL and 2,000 in SQLite.
_MOST_CARRIED_BLINDLY = 400


@dataclass(frozen=True)
class _Value:
    name: str
    expression: Sql
    reads: frozenset[str]
    remark: str | None


class QuerySteps:
    """Puts each named value in the first step after the values that it reads."""

    def __init__(self, table: exp.Table) -> None:
        self._table = table
        self._names = Names([table.name, _SOURCE])
        self._step_of: dict[str, int] = {}
        self._values: dict[int, list[_Value]] = defaultdict(list)
        self._titles: dict[int, str] = {}
        self._counts: Counter[str] = Counter()
        self._first_open = 0

    def begin(self, title: str) -> None:
        """Values named from now on come in new steps, which are called after `title`."""
        self._first_open = len(self._values)
        self._titles[self._first_open] = title

    def source(self, column: exp.Identifier) -> Sql:
        """Qualified, because SQLite takes a bare quoted name that it cannot find for text."""
        return exp.Column(this=column, table=exp.to_identifier(_SOURCE))

    def define(self, wish: str, expression: Sql, remark: str | None = None) -> Sql:
        """A reference to the value. `wish` must not be able to give a keyword."""
        expression = node(expression)
        reads = _names_read([expression])
        step = max([self._first_open, *(self._step_of[name] + 1 for name in reads)])
        name = self._names.new(wish)
        self._step_of[name] = step
        self._values[step].append(_Value(name, expression, reads, remark))
        return exp.column(name)

    def part(self, kind: str, expression: Sql, remark: str | None = None) -> Sql:
        """Like `define`, with a number for the next value of this kind."""
        self._counts[kind] += 1
        return self.define(f"{kind}_{self._counts[kind]}", expression, remark)

    def query(self, results: Sequence[Sql], keep_apart: Callable[[exp.Select], None]) -> exp.Select:
        carried = self._carried(_names_read(results))
        steps, source, title = [], self._table.as_(_SOURCE, copy=False), ""
        for step in range(len(self._values)):
            title = self._titles.get(step, title)
            named = [_named(value) for value in self._values[step]]
            select = exp.Select(expressions=carried[step] + named).from_(source, copy=False)
            keep_apart(select)
            name = self._names.new(f"the_{title}")
            steps.append((name, select))
            source = exp.table_(name)
        query = exp.Select(expressions=list(results)).from_(source, copy=False)
        for name, select in steps:
            query.with_(name, as_=select, copy=False)
        return query

    def _carried(self, wanted: frozenset[str]) -> dict[int, list[Sql]]:
        """What each step passes on: everything, or in a wide query only what is read later."""
        steps = range(len(self._values))
        if len(self._step_of) <= _MOST_CARRIED_BLINDLY:
            return {step: [exp.Star()] if step else [] for step in steps}
        carried = {}
        for step in reversed(steps):
            wanted = wanted - {value.name for value in self._values[step]}
            carried[step] = [exp.column(name) for name in sorted(wanted)]
            wanted = wanted.union(*(value.reads for value in self._values[step]))
        return carried


def remarked(expression: Sql, remark: str) -> Sql:
    """Adds a comment that no text can close early."""
    text = printable(remark).replace("*/", "* /").replace("/*", "/ *")
    expression.add_comments([f" {text} "])
    return expression


def _named(value: _Value) -> Sql:
    alias = exp.Alias(this=value.expression, alias=exp.to_identifier(value.name))
    return remarked(alias, value.remark) if value.remark else alias


def _names_read(expressions: Iterable[Sql]) -> frozenset[str]:
    columns = (column for part in expressions for column in part.find_all(exp.Column))
    return frozenset(column.name for column in columns if not column.table)
