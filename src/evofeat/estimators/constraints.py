"""From the parameters that steer the default search to its constraints, with clear errors."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from evofeat.errors import EvofeatError, suggestion
from evofeat.estimators.training import Training
from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.dates import date_features, misuses_dates
from evofeat.formula.formula import Formula, apply, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import Function, parse, parse_functions
from evofeat.formula.printing import to_text
from evofeat.formula.units import Units
from evofeat.model.model import vocabulary_of
from evofeat.search.evo.effects.gate import ALWAYS_THERE, DEFAULT_OPERATORS, Constraints, Gate
from evofeat.table.schema import Schema

_OPERATOR_OF = {
    spelling: name
    for name, operator in reversed(OPERATORS.items())
    if (name in DATE_OPERATORS or name not in ALWAYS_THERE) and operator.arity <= 2
    for spelling in (name, operator.symbol)
}


def constraints_of(estimator: Any, training: Training) -> Constraints:
    schema = training.schema
    required = _required(estimator.required, schema, estimator.learner)
    functions = {} if estimator.functions is None else parse_functions(estimator.functions)
    constraints = Constraints(
        schema.names,
        estimator.learner,
        estimator.max_size,
        estimator.max_effects,
        operators_of(estimator.operators).difference(DATE_OPERATORS),
        tuple(dict.fromkeys([*required, *_given(estimator, schema, functions)])),
        _directions(estimator.monotonic_cst, training),
        codes_of(estimator.special_values, schema),
        bool(estimator.missing_effects),
        tuple(functions.values()),
        _units(estimator.units, getattr(estimator, "target_unit", None), schema),
        schema.dates,
        tuple(_date_features(estimator, training)),
    )
    _check_units(constraints, training)
    if estimator.learner != "equation":
        _check_kept(constraints, training)
    return constraints


def operators_of(operators: Any) -> frozenset[str]:
    if operators is None:
        return DEFAULT_OPERATORS
    for spelling in _texts("operators", operators):
        if spelling not in _OPERATOR_OF:
            symbols = (OPERATORS[name].symbol for name in reversed(_OPERATOR_OF.values()))
            raise EvofeatError(
                f"There is no operator {spelling!r}. Choose among: "
                f"{' '.join(dict.fromkeys(symbols))}.{suggestion(spelling, _OPERATOR_OF)}"
            )
    return frozenset(_OPERATOR_OF[spelling] for spelling in _texts("operators", operators))


def _date_features(estimator: Any, training: Training) -> list[Formula]:
    asked = DATE_OPERATORS if estimator.operators is None else operators_of(estimator.operators)
    allowed = {*asked, "missing"} if estimator.missing_effects else asked
    found = date_features(training.problem.data, training.schema.dates)
    return [formula for formula in found if formula.op in allowed]


def _given(estimator: Any, schema: Schema, functions: Mapping[str, Function]) -> list[Formula]:
    texts = [] if estimator.formulas is None else _texts("formulas", estimator.formulas)
    formulas = {parse(text, vocabulary_of(schema), functions): text for text in texts}
    for formula, text in formulas.items():
        if not formula.columns():
            raise EvofeatError(f"The formula {text!r} uses no column. Leave it out.")
        if formula.is_column and schema.n_levels[formula.index]:
            raise EvofeatError(
                f'The column {text} is categorical. Name a level, as in {text} == "level", or '
                "keep the whole column with `required`."
            )
    return list(formulas)


def _units(units: Any, target_unit: Any, schema: Schema) -> Units | None:
    if units is None and target_unit is None:
        return None
    if not isinstance(units := {} if units is None else units, Mapping):
        raise EvofeatError(f'units must be a dict, such as {{"speed": "m/s"}}, not {units!r}.')
    by_position = {_position("units", name, schema): unit for name, unit in units.items()}
    return Units(
        schema.names, [by_position.get(at, "") for at in range(len(schema.names))], target_unit
    )


def _required(required: Any, schema: Schema, learner: str) -> list[Formula]:
    names = [] if required is None else [required] if isinstance(required, str) else required
    if not isinstance(names, list | tuple | np.ndarray):
        raise EvofeatError(f"required must be a list of columns, not {required!r}.")
    formulas = []
    for index in (_position("required", name, schema) for name in names):
        n_levels = schema.n_levels[index] if learner == "linear" else 0
        tests = [apply("eq", column(index), constant(level)) for level in range(1, n_levels)]
        formulas += tests if n_levels else [column(index)]
    return formulas


def _directions(given: Any, training: Training) -> dict[int, int]:
    schema = training.schema
    if isinstance(given, list | tuple | np.ndarray) and len(given) == len(schema.inputs):
        given = {name: way for name, way in zip(schema.inputs, given, strict=True) if way != 0}
    if given is not None and not isinstance(given, Mapping):
        raise EvofeatError(
            "monotonic_cst must give 1 or -1 by column, as in {'income': -1}, or hold one of "
            f"1, 0 and -1 for each of the {len(schema.inputs)} columns; not {given!r}."
        )
    directions = {}
    for name, way in (given or {}).items():
        if isinstance(way, bool) or not isinstance(way, Real) or way not in (-1, 0, 1):
            raise EvofeatError(f"monotonic_cst[{name!r}] must be 1, 0 or -1, not {way!r}.")
        if way:
            directions[_numeric("monotonic_cst", name, schema)] = 1 if way == 1 else -1
        else:
            _position("monotonic_cst", name, schema)
    if directions and len(training.classes) > 2:
        raise EvofeatError(
            f"monotonic_cst needs two classes, and there are {len(training.classes)}: with more, "
            "no one probability is the prediction. Merge some classes, or leave it out."
        )
    return directions


def codes_of(given: Any, schema: Schema) -> dict[int, tuple[float, ...]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        codes = _numbers(given)
        numeric = np.flatnonzero(schema.n_levels == 0).tolist()
        return {index: codes for index in numeric if codes and index not in schema.dates}
    by_column = {_numeric("special_values", name, schema): _numbers(v) for name, v in given.items()}
    return {index: codes for index, codes in by_column.items() if codes}


def _numbers(codes: Any) -> tuple[float, ...]:
    listed = list(codes) if isinstance(codes, list | tuple | set | np.ndarray | range) else [codes]
    if not all(isinstance(code, Real) and np.isfinite(float(code)) for code in listed):
        raise EvofeatError(f"special_values must hold finite numbers, not {codes!r}.")
    return tuple(sorted({float(code) for code in listed}))


def _check_units(constraints: Constraints, training: Training) -> None:
    for formula in constraints.kept:
        if misuses_dates(formula, constraints.dates):
            raise EvofeatError(
                f"{to_text(formula, vocabulary_of(training.schema))} cannot be a feature. Dates, "
                "and only dates, go into days(a, b), month(a), weekday(a) and hour(a): give one of "
                "these in `formulas`."
            )
        if constraints.units and not constraints.units.allows(formula):
            raise EvofeatError(
                f"The formula {to_text(formula, vocabulary_of(training.schema))} adds or compares "
                "unlike units, or takes a function of a quantity with a unit. Convert with a "
                "constant, as in `1000 * km + m` or `ln(mass / 1)`, or correct `units`."
            )


def _check_kept(constraints: Constraints, training: Training) -> None:
    gate = Gate(constraints, training.problem.data, training.problem.n_levels)
    for formula in constraints.kept:
        if gate.admit(formula) is None:
            stated = [
                constraints.names[c] for c in formula.columns() if c in constraints.directions
            ]
            raise EvofeatError(
                f"The formula {to_text(formula, vocabulary_of(training.schema))} cannot be shown "
                f"to go only the way that monotonic_cst states for {' and '.join(stated)}. Leave "
                "out the formula, or a direction."
            )
    count, most = len(constraints.kept), constraints.max_effects
    if most is not None and count > most:
        raise EvofeatError(
            f"The required columns and given formulas alone are {count} effects, but max_effects "
            f"is {most}. Raise max_effects, or keep fewer."
        )
    if gate.kept_size > constraints.max_size:
        raise EvofeatError(
            f"The required columns and given formulas alone have {gate.kept_size} nodes, but "
            f"max_size is {constraints.max_size}. Raise max_size, or give fewer."
        )


def _numeric(parameter: str, name: Any, schema: Schema) -> int:
    index = _position(parameter, name, schema)
    if index in schema.dates:
        raise EvofeatError(
            f"{parameter} names the column {schema.names[index]!r}, which holds dates, and so is "
            "no feature by itself. Leave it out there."
        )
    if schema.n_levels[index]:
        raise EvofeatError(
            f"{parameter} names the column {schema.names[index]!r}, which is categorical: its "
            "levels have no order, and each has a row of its own already. Give it as numbers, or "
            "leave it out there."
        )
    return index


def _position(parameter: str, name: Any, schema: Schema) -> int:
    """A whole number that is no column's name is a position among the inputs."""
    if isinstance(name, Integral) and str(name) not in schema.inputs:
        name = schema.inputs[int(name)] if 0 <= int(name) < len(schema.inputs) else name
    if str(name) in schema.names:
        return schema.names.index(str(name))
    if name in schema.inputs:
        raise EvofeatError(f"{parameter} names the column {name!r}, which the model cannot use.")
    hint = suggestion(str(name), schema.names)
    raise EvofeatError(f"{parameter} names {name!r}, but there is no such column.{hint}")


def _texts(name: str, value: Any) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    is_list = isinstance(texts, list | tuple | np.ndarray)
    if not is_list or not all(isinstance(text, str) for text in texts):
        raise EvofeatError(f"{name} must be a list of texts, not {value!r}.")
    return list(texts)
