"""How each engine does the arithmetic of doubles.

An operation here gives NULL where an operand is NULL or the result is not finite, and never
raises an error. Its operands must be names or numbers, since it may repeat them.
"""

import math
import sys
from fractions import Fraction
from typing import ClassVar

from sqlglot import exp

from evofeat.errors import EvofeatError, suggestion
from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case, fn
from evofeat.formula.calendar import SECONDS_A_DAY

LARGEST = sys.float_info.max
LOG_OF_LARGEST = 709.782712893
LOG_OF_SMALLEST = -745.133219101


class Dialect:
    """An engine whose arithmetic overflows to an infinity, as IEEE 754 has it."""

    name: ClassVar[str]
    title: ClassVar[str]
    double: ClassVar[str]
    greatest = "GREATEST"
    least = "LEAST"
    ignores_case = True
    collation = '"binary"'
    type_of_single = "TYPEOF", "FLOAT"

    def keep_apart(self, step: exp.Select) -> None:
        """Stop the engine from merging a step with the next, repeating each value at each use."""
        step.set("offset", exp.Offset(expression=sql.node(0)))

    def number(self, value: float) -> Sql:
        """A literal that the engine reads as exactly this double."""
        return sql.node(float(value))

    def typed(self, value: Sql) -> Sql:
        """A value made of literals alone, as a double."""
        return value

    def read_number(self, cell: Sql) -> Sql:
        """As text, single precision gives 1.1, where a cast gives 1.100000023841858."""
        function, single = self.type_of_single
        is_single = sql.eq(sql.cast(fn(function, cell), "TEXT"), single)
        decimal = sql.cast(sql.cast(cell, "TEXT"), self.double)
        value = sql.cast(cell, self.double)
        # NaN sorts above every number, so this takes it for a gap too.
        is_finite = sql.le(fn("ABS", value), LARGEST)
        return case((is_finite, case((is_single, decimal), otherwise=value)))

    def read_date(self, cell: Sql) -> Sql:
        """Days since 1970, to the whole second."""
        seconds = sql.cast(_extract("EPOCH", sql.cast(cell, "TIMESTAMP")), self.double)
        return self.finite(sql.div(fn("FLOOR", seconds), SECONDS_A_DAY))

    def month(self, day: Sql) -> Sql:
        date = sql.add(sql.cast("1970-01-01", "DATE"), sql.cast(day, "INTEGER"))
        return sql.cast(_extract("MONTH", date), self.double)

    def read_text(self, cell: Sql) -> Sql:
        # A cast keeps the column's collation, under which 'AA' may pass for 'aa' as written.
        return exp.Collate(this=sql.cast(cell, "TEXT"), expression=exp.Var(this=self.collation))

    def finite(self, value: Sql) -> Sql:
        return case((sql.le(fn("ABS", value), LARGEST), value))

    def add(self, a: Sql, b: Sql) -> Sql:
        return self.finite(sql.add(a, b))

    def sub(self, a: Sql, b: Sql) -> Sql:
        return self.finite(sql.sub(a, b))

    def mul(self, a: Sql, b: Sql) -> Sql:
        return self.finite(sql.mul(a, b))

    def div(self, a: Sql, b: Sql) -> Sql:
        return self.finite(sql.div(a, nonzero(b)))

    def mod(self, a: Sql, b: Sql, steps: QuerySteps) -> Sql:
        return sql.mod(a, nonzero(b))

    def pow(self, a: Sql, b: Sql) -> Sql:
        # POWER(0, -1) and POWER(-1, 0.5) are errors in some engines, and infinite or NaN in others.
        is_real = sql.any_of(
            sql.gt(a, 0),
            sql.all_of(sql.eq(a, 0), sql.ge(b, 0)),
            sql.all_of(sql.lt(a, 0), sql.eq(b, fn("FLOOR", b))),
        )
        return case((is_real, self._real_power(a, b)))

    def _real_power(self, a: Sql, b: Sql) -> Sql:
        return self.finite(fn("POWER", a, b))

    def product(self, weight: float, value: Sql) -> Sql:
        """For a product that is known not to overflow."""
        return sql.mul(self.number(weight), value)

    def clip(self, value: Sql, low: float, high: float) -> Sql:
        """For a value that is not NULL."""
        return fn(self.least, fn(self.greatest, value, self.number(low)), self.number(high))


class Sqlite(Dialect):
    name, title, double = "sqlite", "SQLite", "REAL"
    greatest, least = "MAX", "MIN"
    collation = "BINARY"

    def keep_apart(self, step: exp.Select) -> None:
        super().keep_apart(step)
        step.set("limit", exp.Limit(expression=sql.node(-1)))

    def number(self, value: float) -> Sql:
        if _survives_double_rounding(value):
            return super().number(value)
        exponent = max(math.frexp(value)[1] - 53, -1074)
        whole = int(Fraction(value) / Fraction(2) ** exponent)
        return exp.Paren(this=sql.mul(whole, fn("POWER", 2, exponent)))

    def read_number(self, cell: Sql) -> Sql:
        # Any column can hold text, and CAST alone would read '' or 'NA' as 0.
        is_number = sql.eq(sql.cast(cell, "NUMERIC"), cell)
        return case((is_number, self.finite(sql.cast(cell, self.double))))

    def read_date(self, cell: Sql) -> Sql:
        # A number would be taken for a Julian day.
        days = sql.div(sql.cast(fn("STRFTIME", "%s", cell), self.double), SECONDS_A_DAY)
        return case((sql.eq(fn("TYPEOF", cell), "text"), days))

    def month(self, day: Sql) -> Sql:
        return sql.cast(fn("STRFTIME", "%m", sql.mul(day, SECONDS_A_DAY), "unixepoch"), self.double)

    def mod(self, a: Sql, b: Sql, steps: QuerySteps) -> Sql:
        return fn("MOD", a, b)  # `%` would cut both to integers.


class DuckDb(Dialect):
    name, title, double = "duckdb", "DuckDB", "DOUBLE"

    def keep_apart(self, step: exp.Select) -> None:
        """DuckDB never merges them."""

    def number(self, value: float) -> Sql:
        # Without an exponent it would be a DECIMAL.
        number = super().number(value)
        literal = number.find(exp.Literal)
        if "e" not in literal.this:
            literal.set("this", literal.this.removesuffix(".0") + "e0")
        return number


class Postgres(Dialect):
    """Overflow and underflow are errors here, so each operation looks before it leaps."""

    name, title, double = "postgres", "PostgreSQL", "DOUBLE PRECISION"
    ignores_case = False
    collation = '"default"'  # It never merges texts, and unlike "C" it can lower any letter.
    type_of_single = "PG_TYPEOF", "real"

    def typed(self, value: Sql) -> Sql:
        return sql.cast(value, self.double)

    def add(self, a: Sql, b: Sql) -> Sql:
        return case((_sum_fits(a, b, sql.gt), sql.add(a, b)))

    def sub(self, a: Sql, b: Sql) -> Sql:
        return case((_sum_fits(a, b, sql.lt), sql.sub(a, b)))

    def mul(self, a: Sql, b: Sql) -> Sql:
        return _within_range(
            sql.mul(a, b), sql.add(log_size(a), log_size(b)), sql.eq(a, 0), sql.eq(b, 0)
        )

    def div(self, a: Sql, b: Sql) -> Sql:
        return _within_range(
            sql.div(a, nonzero(b)), sql.sub(log_size(a), log_size(b)), sql.eq(a, 0)
        )

    def _real_power(self, a: Sql, b: Sql) -> Sql:
        # An exponent this large or small decides as the true one does, and cannot overflow.
        tame = sql.mul(fn("SIGN", b), self.clip(fn("ABS", b), 1e-100, 1e100))
        return _within_range(fn("POWER", a, b), sql.mul(tame, log_size(a)), sql.eq(a, 0))

    def mod(self, a: Sql, b: Sql, steps: QuerySteps) -> Sql:
        """Doubles have no remainder here, and a cast to NUMERIC keeps only 15 digits.

        So each operand is written exactly, as a whole number times a power of 2.
        """
        exponent_a, exponent_b = (steps.part("exponent", _last_bit(x)) for x in (a, b))
        shift = fn("POWER", sql.cast(2, "NUMERIC"), sql.sub(exponent_a, exponent_b))
        whole = fn("MOD", sql.mul(self._whole(a, exponent_a), shift), self._whole(b, exponent_b))
        remainder = sql.mul(self.typed(whole), fn("POWER", self.typed(2), exponent_b))
        return case((sql.lt(fn("ABS", a), fn("ABS", b)), a), otherwise=remainder)

    def _whole(self, value: Sql, exponent: Sql) -> Sql:
        scaled = sql.div(nonzero(value), fn("POWER", self.typed(2), exponent))
        return sql.cast(scaled, "BIGINT")

    def product(self, weight: float, value: Sql) -> Sql:
        product = super().product(weight, value)
        if abs(weight) >= 1:
            return product
        least = float(f"{1e-320 / abs(weight):.0e}")
        return case((sql.gt(fn("ABS", value), least), product), otherwise=0)


def dialect_named(name: str | None) -> Dialect:
    kinds = {"sqlite": Sqlite, "duckdb": DuckDb, "postgres": Postgres, "postgresql": Postgres}
    wanted = "sqlite" if name is None else str(name).lower()
    if wanted not in kinds:
        raise EvofeatError(
            f"There is no SQL dialect {name!r}. Choose sqlite, duckdb or postgres."
            f"{suggestion(wanted, kinds)}"
        )
    return kinds[wanted]()


def _extract(field: str, moment: Sql) -> Sql:
    return exp.Extract(this=exp.Var(this=field), expression=moment)


def nonzero(value: Sql) -> Sql:
    return fn("NULLIF", value, 0)


def log_size(value: Sql) -> Sql:
    return fn("LN", fn("ABS", nonzero(value)))


def _within_range(value: Sql, logarithm: Sql, *is_safe: Sql) -> Sql:
    """The value, whose size has that logarithm: 0 if it would underflow, and NULL if overflow."""
    fits = sql.any_of(*is_safe, sql.between(logarithm, LOG_OF_SMALLEST, LOG_OF_LARGEST))
    return case((fits, value), (sql.lt(logarithm, 0), 0))


def _sum_fits(a: Sql, b: Sql, adds_up: Sql) -> Sql:
    """`adds_up` compares the product of the signs with 0, and holds where the sizes add up."""
    cancels = exp.Not(this=adds_up(sql.mul(fn("SIGN", a), fn("SIGN", b)), 0))
    return sql.any_of(sql.le(fn("ABS", a), sql.sub(LARGEST, fn("ABS", b))), cancels)


def _last_bit(value: Sql) -> Sql:
    """An exponent e such that value / 2^e is a whole number below 2^56."""
    leading = fn("FLOOR", sql.div(log_size(value), math.log(2)))
    return sql.cast(fn("GREATEST", sql.sub(leading, 53), -1074), "INTEGER")


def _survives_double_rounding(value: float) -> bool:
    """SQLite rounds a literal twice, which moves one that lies almost midway between doubles."""
    if not 1e-290 < abs(value) < 1e300:
        return value == 0
    return abs(Fraction(repr(float(value))) - Fraction(value)) < 0.49 * Fraction(math.ulp(value))
