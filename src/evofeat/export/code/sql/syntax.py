"""Short builders of sqlglot expressions. A Python number or text stands for its literal."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from sqlglot import exp

from evofeat.errors import EvofeatError

Sql = Any
"""A sqlglot expression. Their common base class differs between sqlglot's versions."""

Operand = Sql

_BINDING: dict[type, int] = {exp.Add: 1, exp.Sub: 1, exp.Mul: 2, exp.Div: 2, exp.Mod: 2, exp.Neg: 0}


def node(value: Operand) -> Sql:
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if isinstance(value, int | float):
        literal = exp.Literal(this=str(abs(value)), is_string=False)
        return exp.Neg(this=literal) if value < 0 else literal
    if isinstance(value, str):
        return exp.Literal.string(_without_nul(value))
    # A node has one parent, so a second use needs a copy.
    return value if value.parent is None else value.copy()


def quoted(name: str) -> exp.Identifier:
    return exp.to_identifier(_without_nul(name), quoted=True)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise EvofeatError(f"SQL cannot hold the NUL character in {text!r}. Rename it and refit.")
    return text


def _arithmetic(kind: type, left: Operand, right: Operand) -> Sql:
    """Brackets keep the order of operations, on which rounding depends."""
    result = kind(this=_bracketed(node(left), _BINDING[kind]))
    result.set("expression", _bracketed(node(right), _BINDING[kind] + 1))
    return result


def _bracketed(operand: Sql, least_binding: int) -> Sql:
    is_negative_number = isinstance(operand, exp.Neg) and least_binding <= 2
    if is_negative_number or _BINDING.get(type(operand), 9) >= least_binding:
        return operand
    return exp.Paren(this=operand)


def _relation(kind: type, left: Operand, right: Operand) -> Sql:
    result = kind(this=node(left))
    result.set("expression", node(right))
    return result


add = partial(_arithmetic, exp.Add)
sub = partial(_arithmetic, exp.Sub)
mul = partial(_arithmetic, exp.Mul)
div = partial(_arithmetic, exp.Div)
mod = partial(_arithmetic, exp.Mod)
eq = partial(_relation, exp.EQ)
ne = partial(_relation, exp.NEQ)
gt = partial(_relation, exp.GT)
ge = partial(_relation, exp.GTE)
lt = partial(_relation, exp.LT)
le = partial(_relation, exp.LTE)


def neg(value: Operand) -> Sql:
    operand = node(value)
    return exp.Neg(this=exp.Paren(this=operand) if type(operand) in _BINDING else operand)


def fn(name: str, *operands: Operand) -> Sql:
    """A call that sqlglot writes as it stands, since its translations may change the meaning."""
    call = exp.Anonymous(this=name)
    for operand in operands:
        call.append("expressions", node(operand))
    return call


def case(*branches: tuple[Sql, Operand], otherwise: Operand = None, on: Sql = None) -> Sql:
    result = exp.Case(this=None if on is None else node(on))
    for condition, value in branches:
        branch = exp.If(this=node(condition))
        branch.set("true", node(value))
        result.append("ifs", branch)
    if otherwise is not None:
        result.set("default", node(otherwise))
    return result


def between(value: Sql, low: Operand, high: Operand) -> Sql:
    return exp.Between(this=node(value), low=node(low), high=node(high))


def among(value: Sql, texts: Sequence[str]) -> Sql:
    if len(texts) == 1:
        return eq(value, texts[0])
    return exp.In(this=node(value), expressions=[node(text) for text in texts])


def is_null(value: Sql) -> Sql:
    return exp.Is(this=node(value), expression=exp.Null())


def all_of(*conditions: Sql) -> Sql:
    bracketed = [exp.Paren(this=node(c)) if isinstance(c, exp.Or) else c for c in conditions]
    return reduce(partial(_relation, exp.And), bracketed)


def any_of(*conditions: Sql) -> Sql:
    return reduce(partial(_relation, exp.Or), conditions)


def cast(value: Operand, kind: str) -> Sql:
    """`kind` is written as it stands."""
    to = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=kind)
    return exp.Cast(this=node(value), to=to)
