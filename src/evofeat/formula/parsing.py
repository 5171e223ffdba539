"""Reading a formula from text, by recursive descent."""

import json
import math
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from evofeat.errors import EvofeatError, suggestion
from evofeat.formula.formula import Formula, apply, column, constant
from evofeat.formula.operators import OPERATORS, Binding
from evofeat.formula.printing import PLAIN_NAME, Vocabulary, quote_name
from evofeat.limits import MAX_FORMULA_DEPTH, MAX_FORMULA_NODES

_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<name>{PLAIN_NAME})
    | (?P<quoted>`(?:[^`]|``)*+`)
    | (?P<level>"(?:[^"\\]|\\.)*+"|'[^']*')
    | (?P<sign>\*\*|[<>=]=|\S)
    )""",
    re.VERBOSE,
)
_INFIX = {o.symbol: o for o in OPERATORS.values() if o.arity == 2 and o.binding < Binding.ATOM}
_INFIX["**"] = _INFIX["^"]
_FUNCTIONS = {(o.symbol, o.arity): o for o in OPERATORS.values() if o.binding == Binding.ATOM}
_FUNCTION_NAMES = sorted({name for name, _ in _FUNCTIONS})
_SHOWN_CHARACTERS = 120


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, vocabulary: Vocabulary) -> Formula:
    return _Parser(text, vocabulary).whole()


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text.rstrip()):
        kind = str(match.lastgroup)
        yield _Token(kind, match[kind], match.start(kind))
    while True:
        yield _Token("end", "", len(text))


class _Parser:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._text = text
        self._vocabulary = vocabulary
        self._tokens = _tokens(text)
        self._next = next(self._tokens)
        self._nesting = 0

    def whole(self) -> Formula:
        formula = self._expression(Binding.COMPARISON)
        if self._next.kind != "end":
            self._unexpected("an operator (put a column name with spaces or signs in backticks)")
        return formula

    def _expression(self, loosest: int) -> Formula:
        self._nesting += 1
        # A level of the formula takes up to two here: one for the operand, one for its brackets.
        if self._nesting > 2 * MAX_FORMULA_DEPTH + 2:
            self._too_deep()
        left, has_compared = self._operand(), False
        while (operator := _INFIX.get(self._next.text)) and operator.binding >= loosest:
            if has_compared:
                self._fail("the comparison needs brackets. For a < b < c, write (a < b) * (b < c).")
            has_compared = operator.binding == Binding.COMPARISON
            self._take()
            if operator.name == "eq" and self._levels(left) is not None:
                left = apply("eq", left, self._level_of(left))
                continue
            tighter = Binding.SIGN if operator.name == "pow" else operator.binding + 1
            left = self._apply(operator.name, left, self._expression(tighter))
        self._nesting -= 1
        return left

    def _operand(self) -> Formula:
        if self._next.kind not in ("number", "name", "quoted") and self._next.text not in (*"-(",):
            self._unexpected("a column, a number or a bracket")
        token = self._take()
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                self._fail(f"the number {token.text[:_SHOWN_CHARACTERS]} is too large.")
            return constant(float(token.text))
        if token.kind == "quoted":
            return self._column(token.text[1:-1].replace("``", "`"))
        if token.kind == "name":
            return self._call(token.text) if self._next.text == "(" else self._column(token.text)
        if token.text == "-":
            return self._apply("neg", self._expression(Binding.SIGN))
        inner = self._expression(Binding.COMPARISON)
        self._expect(")")
        return inner

    def _call(self, name: str) -> Formula:
        if name not in _FUNCTION_NAMES:
            self._fail(f"there is no function {name!r}. Use {', '.join(_FUNCTION_NAMES)}.")
        self._expect("(")
        args = [self._expression(Binding.COMPARISON)]
        while self._next.text == "," and len(args) <= 3:
            self._take()
            args.append(self._expression(Binding.COMPARISON))
        if (name, len(args)) not in _FUNCTIONS:
            arities = " or ".join(str(arity) for known, arity in _FUNCTIONS if known == name)
            self._fail(f"the number of arguments of {name}() must be {arities}.")
        self._expect(")")
        if name != "missing":
            return self._apply(_FUNCTIONS[name, len(args)].name, *args)
        if not args[0].is_column:
            self._fail("missing() takes a column.")
        return apply("missing", *args)

    def _column(self, name: str) -> Formula:
        names = self._vocabulary.names
        if name not in names:
            hint = suggestion(name, names)
            if any(quote_name(known) != known and name in known for known in names):
                hint += " A name with spaces or signs goes in backticks."
            self._fail(f"there is no column {name[:_SHOWN_CHARACTERS]!r}.{hint}")
        return column(names.index(name))

    def _level_of(self, categorical: Formula) -> Formula:
        if self._next.kind not in ("level", "name", "number"):
            self._unexpected("a level in quotes")
        token, levels = self._take(), self._levels(categorical) or []
        try:
            level = json.loads(token.text) if token.text[0] == '"' else token.text.strip("'")
        except ValueError:
            self._fail(f"{token.text[:_SHOWN_CHARACTERS]} is not valid quoted text.")
        if level not in levels:
            name = self._vocabulary.names[categorical.index]
            self._fail(f"column {name!r} has no level {level!r}.{suggestion(level, levels)}")
        return constant(levels.index(level))

    def _levels(self, formula: Formula) -> list[str] | None:
        levels = self._vocabulary.levels[formula.index] if formula.is_column else None
        return None if levels is None else list(levels)

    def _apply(self, op: str, *args: Formula) -> Formula:
        for arg in args:
            if self._levels(arg) is not None:
                name = self._vocabulary.names[arg.index]
                self._fail(f'column {name!r} is categorical: test it with == "level".')
        formula = apply(op, *args)
        if formula.depth > MAX_FORMULA_DEPTH:
            self._too_deep()
        if formula.size > MAX_FORMULA_NODES:
            self._fail(f"it has more than {MAX_FORMULA_NODES:,} nodes.")
        return formula

    def _take(self) -> _Token:
        token, self._next = self._next, next(self._tokens)
        return token

    def _expect(self, sign: str) -> None:
        if self._next.text != sign:
            self._unexpected(repr(sign))
        self._take()

    def _too_deep(self) -> NoReturn:
        self._fail(f"it is nested more than {MAX_FORMULA_DEPTH} deep.")

    def _unexpected(self, wanted: str) -> NoReturn:
        found = "the end" if self._next.kind == "end" else repr(self._next.text[:20])
        self._fail(f"found {found} at character {self._next.position + 1}, but expected {wanted}.")

    def _fail(self, cause: str) -> NoReturn:
        shown = self._text[:_SHOWN_CHARACTERS] + "..." * (len(self._text) > _SHOWN_CHARACTERS)
        raise EvofeatError(f"Cannot read the formula {shown!r}: {cause}")
