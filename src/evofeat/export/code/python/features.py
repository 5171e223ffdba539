"""The exported function that reads a row and works out the formulas."""

import builtins
import keyword

from evofeat.export.code.python.source import (
    Snippet,
    call,
    comment,
    function,
    helpers,
    lines,
    literal,
    prefixed,
)
from evofeat.export.names import Names
from evofeat.formula.formula import Formula
from evofeat.formula.printing import tested_level, to_text
from evofeat.model.model import Model

_HELPER_OF = {
    **{name: name for name in ["add", "square", "cube", "log", "sqrt", "hypot", "sigmoid"]},
    **{
        name: name
        for name in ["sin", "cos", "tan", "tanh", "asin", "acos", "atan", "exp", "ln", "log10"]
    },
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "mod": "remainder",
    "neg": "negate",
    "pow": "power",
    "gt": "above",
    "ge": "at_least",
    "lt": "below",
    "le": "at_most",
    "eq": "equal",
    "abs": "absolute",
    "slog": "signed_log",
    "max": "larger",
    "min": "smaller",
    "mean2": "mean_of_two",
    "mean3": "mean_of_three",
    "days": "days_between",
    **{name: f"{name}_of" for name in ["month", "weekday", "hour"]},
}


class Features:
    """Writes `features(row)`, and says how the rest of the module reads its result `x`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        names = Names([*keyword.kwlist, *dir(builtins), *helpers(), "row"])
        self._columns = {c: names.new(model.schema.names[c]) for c in model.needed_columns()}
        self._variables: dict[Formula, str] = {}
        self._formulas: list[Formula] = []
        for formula in dict.fromkeys(model.scorer.formulas(model.features)):
            if formula.is_column:
                self._variables[formula] = self._columns[formula.index]
            else:
                self._formulas.append(formula)
                self._variables[formula] = names.new(f"f{len(self._formulas)}")

    def value(self, feature: int) -> str:
        return self.value_of(self._model.features[feature])

    def value_of(self, formula: Formula) -> str:
        return f'x["{self._variables[formula]}"]'

    def levels(self) -> dict[str, tuple[str, ...]]:
        columns = [self._model.schema.columns[c] for c in self._columns]
        return {column.name: column.levels for column in columns if column.levels}

    def source(self) -> str:
        body = []
        for column, variable in self._columns.items():
            body += lines(prefixed(f"{variable} = ", self._filled(column)), 1)
        for formula in self._formulas:
            code = self._code(formula)
            body += ["", *comment(to_text(formula, self._model.vocabulary), 1)]
            body += lines(prefixed(f"{self._variables[formula]} = ", code), 1)
        entries = [f"{name}={name}" for name in dict.fromkeys(self._variables.values())]
        body += [""] * bool(body) + lines(prefixed("return ", call("dict", *entries)), 1)
        return function("features(row)", "The columns and formulas that the model uses.", body)

    def _read(self, column: int) -> Snippet:
        schema = self._model.schema
        known, name = schema.columns[column], literal(schema.names[column])
        markers = [*schema.marker_numbers(column), *schema.markers(column)]
        if known.levels is not None:
            return call("read_level", "row", name, f"LEVELS[{name}]")
        if known.is_date:
            further = (
                [literal(known.date_order), literal(markers)] if known.date_order or markers else []
            )
            return call("read_date", "row", name, *further)
        if markers:
            return call("read_marked", "row", name, literal(markers))
        return call("read_number", "row", name)

    def _filled(self, column: int) -> Snippet:
        if column not in self._model.fills:
            return self._read(column)
        return call("filled", self._read(column), literal(self._model.fills[column]))

    def _code(self, formula: Formula) -> Snippet:
        if formula.is_column:
            return self._columns[formula.index]
        if formula.is_constant:
            return literal(formula.value)
        if formula.op == "missing":
            return call("is_missing", self._read(formula.args[0].index))
        operands = [self._code(operand) for operand in formula.args]
        if (level := tested_level(formula, self._model.vocabulary)) is not None:
            operands[1] = literal(level)
        return call(_HELPER_OF[formula.op], *operands)
