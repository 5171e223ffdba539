"""Writing a formula in the user's column names."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS, Binding

PLAIN_NAME = r"[^\W\d]\w*"


@dataclass(frozen=True)
class Vocabulary:
    """The name of each column, and its levels (None for a numeric column)."""

    names: Sequence[str]
    levels: Sequence[Sequence[str] | None]


def to_text(formula: Formula, vocabulary: Vocabulary) -> str:
    """Text that parses back to the same formula, with only the brackets that this needs."""
    if formula.is_column:
        return quote_name(vocabulary.names[formula.index])
    if formula.is_constant:
        return "pi" if is_pi(formula, vocabulary) else number_text(formula.value)
    operator = OPERATORS[formula.op]
    operands = [to_text(arg, vocabulary) for arg in formula.args]
    if (level := tested_level(formula, vocabulary)) is not None:
        operands[1] = quote_level(level)
    if operator.binding == Binding.ATOM:
        return f"{operator.symbol}({', '.join(operands)})"
    operands = [
        f"({text})" if needs_brackets(formula, position) else text
        for position, text in enumerate(operands)
    ]
    if operator.binding == Binding.SIGN:
        return operator.symbol + operands[0]
    if operator.arity == 1:
        return operands[0] + operator.symbol
    spaced = operator.symbol if operator.binding == Binding.POWER else f" {operator.symbol} "
    return spaced.join(operands)


def is_pi(formula: Formula, vocabulary: Vocabulary) -> bool:
    """Whether a constant is written `pi`. A column of that name keeps it."""
    return formula.value == math.pi and "pi" not in vocabulary.names


def tested_level(formula: Formula, vocabulary: Vocabulary) -> str | None:
    """The level's name, if the formula is `column == level`."""
    if formula.op != "eq" or not formula.args[0].is_column:
        return None
    levels = vocabulary.levels[formula.args[0].index]
    return None if levels is None else levels[formula.args[1].index]


def needs_brackets(formula: Formula, position: int) -> bool:
    """Whether an operand of an infix, prefix or suffix operator must be bracketed."""
    outer, inner = binding(formula), binding(formula.args[position])
    # Rounding makes even `+` and `*` depend on grouping, so only their left side may chain.
    chains = position == 0 and outer in (Binding.SUM, Binding.PRODUCT)
    return inner < outer if chains else inner <= outer


def binding(formula: Formula) -> Binding:
    if formula.args:
        return OPERATORS[formula.op].binding
    return Binding.SIGN if formula.value < 0 else Binding.ATOM


def compares(formula: Formula) -> bool:
    return any(binding(part) == Binding.COMPARISON for part in formula.walk())


def is_yes_or_no(formula: Formula) -> bool:
    return binding(formula) == Binding.COMPARISON or formula.op == "missing"


def quote_name(name: str) -> str:
    return name if re.fullmatch(PLAIN_NAME, name) else "`" + name.replace("`", "``") + "`"


def quote_level(level: str) -> str:
    return json.dumps(level, ensure_ascii=False)


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    text = repr(float(value)).removesuffix(".0")
    return np.format_float_scientific(value, trim="-") if text.endswith("0" * 7) else text
