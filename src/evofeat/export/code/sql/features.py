"""The steps that read the table's columns and work out the formulas."""

import math
from collections.abc import Callable

import numpy as np
from sqlglot import exp

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dates import days_in
from evofeat.export.code.sql.dialects import LOG_OF_LARGEST, LOG_OF_SMALLEST, Dialect, log_size
from evofeat.export.code.sql.levels import level_in
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case, fn
from evofeat.formula.calendar import END_OF_DAYS, FIRST_DAY, SECONDS_A_DAY
from evofeat.formula.evaluate import Evaluator, unprotected
from evofeat.formula.formula import Formula, constant
from evofeat.formula.printing import tested_level, to_text
from evofeat.model.model import Model

_COMPARISONS = {"gt": sql.gt, "ge": sql.ge, "lt": sql.lt, "le": sql.le, "eq": sql.eq}


def feature_values(model: Model, dialect: Dialect, steps: QuerySteps) -> dict[Formula, Sql]:
    """A name for each formula that the scorer reads. It is NULL if missing; a level is its text."""
    formulas = _Formulas(model, dialect, steps)
    steps.begin("formulas")
    return {f: formulas.named(f, "formula") for f in model.scorer.formulas(model.features)}


class _Formulas:
    def __init__(self, model: Model, dialect: Dialect, steps: QuerySteps) -> None:
        self._model, self._dialect, self._steps = model, dialect, steps
        self._unfilled = {column: self._read(column) for column in model.needed_columns()}
        self._columns = {column: self._filled(column) for column in self._unfilled}
        self._known: dict[Formula, Sql] = {}

    def named(self, formula: Formula, kind: str = "part") -> Sql:
        if formula.is_column:
            return self._columns[formula.index]
        if formula not in self._known:
            text = to_text(formula, self._model.vocabulary)
            remark = text if len(text) < 200 or kind != "part" else None
            self._known[formula] = self._steps.part(kind, self._value(formula), remark)
        return self._known[formula]

    def _read(self, column: int) -> Sql:
        name, levels = self._model.schema.names[column], self._model.schema.columns[column].levels
        cell = self._steps.source(sql.quoted(name))
        if levels is not None:
            return self._steps.define(f"x_{name}", level_in(self._dialect.read_text(cell), levels))
        prefix = "given" if column in self._model.fills else "x"
        if (known := self._model.schema.columns[column]).is_date:
            value = days_in(cell, known.date_order, self._dialect, self._steps)
        else:
            value = self._dialect.read_number(cell)
        for marker in self._model.schema.marker_numbers(column):
            value = fn("NULLIF", value, self._dialect.number(marker))
        return self._steps.define(f"{prefix}_{name}", value)

    def _filled(self, column: int) -> Sql:
        if column not in self._model.fills:
            return self._unfilled[column]
        fill = self._dialect.number(self._model.fills[column])
        name = self._model.schema.names[column]
        return self._steps.define(f"x_{name}", fn("COALESCE", self._unfilled[column], fill))

    def _value(self, formula: Formula) -> Sql:
        if not formula.columns():
            return self._operand(formula)
        if formula.op == "missing":
            return self._indicator(sql.is_null(self._unfilled[formula.args[0].index]))
        if (level := tested_level(formula, self._model.vocabulary)) is not None:
            return self._indicator(sql.eq(self.named(formula.args[0]), level))
        operands = [self._operand(operand) for operand in formula.args]
        if formula.op in _COMPARISONS:
            return self._indicator(_COMPARISONS[formula.op](*operands))
        value = self._operation(formula.op)(*operands)
        return self._or_zero(value) if self._model.scorer.is_protected else value

    def _operand(self, formula: Formula) -> Sql:
        if formula.columns():
            return self.named(formula)
        # Engines work out constant parts early, where no CASE guards them.
        no_columns = np.empty((1, 0))
        if not self._model.scorer.is_protected and np.isnan(unprotected(formula, no_columns)[0]):
            return sql.cast(exp.Null(), self._dialect.double)
        folded = constant(Evaluator(no_columns).values(formula)[0])
        return self._dialect.typed(self._dialect.number(folded.value))

    def _indicator(self, condition: Sql) -> Sql:
        number = self._dialect.number
        if self._model.scorer.is_protected:
            return self._dialect.typed(case((condition, number(1)), otherwise=number(0)))
        fails = exp.Not(this=exp.Paren(this=condition.copy()))
        return self._dialect.typed(case((condition, number(1)), (fails, number(0))))

    def _or_zero(self, value: Sql) -> Sql:
        return fn("COALESCE", value, self._dialect.number(0))

    def _part(self, value: Sql) -> Sql:
        return self._steps.part("part", value)

    def _operation(self, op: str) -> Callable[..., Sql]:
        """What gives the operator's value, or NULL where it has none."""
        d, part = self._dialect, self._part
        operations: dict[str, Callable[..., Sql]] = {
            "add": d.add,
            "sub": d.sub,
            "mul": d.mul,
            "div": d.div,
            "pow": d.pow,
            "mod": lambda a, b: d.mod(a, b, self._steps),
            "neg": sql.neg,
            "square": lambda a: d.mul(a, a),
            "cube": lambda a: d.mul(part(d.mul(a, a)), a),
            "log": log_size,
            "ln": lambda a: case((sql.gt(a, 0), fn("LN", a))),
            "log10": lambda a: case((sql.gt(a, 0), sql.div(fn("LN", a), d.number(math.log(10))))),
            "exp": self._exp,
            "asin": lambda a: case((sql.between(a, -1, 1), fn("ASIN", a))),
            "acos": lambda a: case((sql.between(a, -1, 1), fn("ACOS", a))),
            "slog": lambda a: sql.mul(fn("SIGN", a), fn("LN", sql.add(1, fn("ABS", a)))),
            "sqrt": lambda a: case((sql.ge(a, 0), fn("SQRT", a))),
            "sigmoid": self._sigmoid,
            "hypot": self._hypot,
            "days": lambda a, b: _if_dates(
                sql.div(_seconds(sql.sub(b, a)), d.typed(d.number(SECONDS_A_DAY))), a, b
            ),
            "month": lambda a: _if_dates(d.month(fn("FLOOR", a)), a),
            "weekday": lambda a: _if_dates(sql.add(_modulo(sql.add(fn("FLOOR", a), 3), 7), 1), a),
            "hour": lambda a: _if_dates(_modulo(fn("FLOOR", sql.div(_seconds(a), 3600.0)), 24), a),
            "max": _larger,
            "min": lambda a, b: case((sql.le(a, b), a), (sql.gt(a, b), b)),
            "mean2": lambda a, b: d.div(part(d.add(a, b)), d.number(2)),
            "mean3": lambda a, b, c: d.div(part(d.add(part(d.add(a, b)), c)), d.number(3)),
            **{name: _function(name) for name in ["abs", "sin", "cos", "tan", "tanh", "atan"]},
        }
        return operations[op]

    def _exp(self, a: Sql) -> Sql:
        return case((sql.lt(a, LOG_OF_SMALLEST), 0), (sql.le(a, LOG_OF_LARGEST), fn("EXP", a)))

    def _sigmoid(self, a: Sql) -> Sql:
        odds_against = fn("EXP", sql.neg(fn(self._dialect.least, a, 700)))
        share = sql.div(1, sql.add(1, odds_against))
        return case((sql.ge(a, -LOG_OF_LARGEST), share), (sql.lt(a, 0), 0))

    def _hypot(self, a: Sql, b: Sql) -> Sql:
        """Very large and very small operands are scaled first, so that their squares exist."""
        d, part = self._dialect, self._part
        size = part(_larger(fn("ABS", a), fn("ABS", b)))
        scale = case(
            (sql.gt(size, 1e150), d.number(2.0**-700)),
            (sql.lt(size, 1e-140), d.number(2.0**700)),
            (sql.gt(size, 0), d.number(1)),
        )
        scale = part(d.typed(scale))
        scaled = [part(d.mul(side, scale)) for side in (a, b)]
        squares = [self._or_zero(d.mul(side, side)) for side in scaled]
        return d.div(part(fn("SQRT", sql.add(*squares))), scale)


def _if_dates(value: Sql, *dates: Sql) -> Sql:
    bounds = [test for a in dates for test in (sql.ge(a, FIRST_DAY), sql.lt(a, END_OF_DAYS))]
    return case((sql.all_of(*bounds), value))


def _seconds(days: Sql) -> Sql:
    return fn("FLOOR", sql.add(sql.mul(days, SECONDS_A_DAY), 0.5))


def _modulo(whole: Sql, period: int) -> Sql:
    """Never negative, unlike the engines' own remainders."""
    return sql.sub(whole.copy(), sql.mul(period, fn("FLOOR", sql.div(whole, float(period)))))


def _larger(a: Sql, b: Sql) -> Sql:
    """GREATEST would pass over a NULL."""
    return case((sql.ge(a, b), a), (sql.lt(a, b), b))


def _function(name: str) -> Callable[[Sql], Sql]:
    return lambda a: fn(name.upper(), a)
