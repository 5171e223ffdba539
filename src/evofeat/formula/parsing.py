"""Reading a formula from text, by recursive descent."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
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
_HEAD = re.compile(
    rf"\s*({PLAIN_NAME})\s*\(((?:\s*{PLAIN_NAME}\s*,){{0,2}}\s*{PLAIN_NAME})\s*\)\s*"
)
_SHOWN_CHARACTERS = 120


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class Function(NamedTuple):
    """A user's operator. The columns of `body` stand for its arguments, in order."""

    arity: int
    body: Formula

    def of(self, *args: Formula) -> Formula:
        def expanded(part: Formula) -> Formula:
            if part.args:
                return apply(part.op, *map(expanded, part.args))
            return args[part.index] if part.is_column else part

        return expanded(self.body)

    def arguments(self, formula: Formula) -> list[Formula] | None:
        """What this function is applied to, if the formula is an application of it."""
        found: dict[int, Formula] = {}

        def matches(part: Formula, other: Formula) -> bool:
            if part.is_column:
                return found.setdefault(part.index, other) == other
            return (part.op, part.value) == (other.op, other.value) and all(
                map(matches, part.args, other.args)
            )

        return list(found.values()) if self.body.args and matches(self.body, formula) else None


def parse(
    text: str, vocabulary: Vocabulary, functions: Mapping[str, Function] | None = None
) -> Formula:
    """A call of one of `functions` is written out, so that nothing else need know of them."""
    return _Parser(text, vocabulary, functions or {}).whole()


def parse_functions(definitions: object) -> dict[str, Function]:
    """From ``{"logistic(x)": "1 / (1 + exp(-x))"}``. Each may use those before it."""
    example = '{"logistic(x)": "1 / (1 + exp(-x))"}'
    if not isinstance(definitions, Mapping) or not all(
        isinstance(text, str) for pair in definitions.items() for text in pair
    ):
        raise EvofeatError(f"functions must be a dict such as {example}, not {definitions!r}.")
    functions: dict[str, Function] = {}
    for head, text in definitions.items():
        if not (match := _HEAD.fullmatch(head)):
            raise EvofeatError(f"{head!r} must be a name with its arguments, as in {example}.")
        name, arguments = match[1], re.findall(PLAIN_NAME, match[2])
        if name in _FUNCTION_NAMES or name in functions:
            raise EvofeatError(f"There is already a function {name!r}. Choose another name.")
        body = parse(text, Vocabulary(arguments, [None] * len(arguments)), functions)
        if body.columns() != list(range(len(arguments))):
            raise EvofeatError(
                f"The arguments of {head} must differ, and each be used in {text!r}."
            )
        if any(part.op == "missing" for part in body.walk()):
            raise EvofeatError(f"{head} cannot use missing(), which takes only a column.")
        functions[name] = Function(len(arguments), body)
    return functions


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text.rstrip()):
        kind = str(match.lastgroup)
        yield _Token(kind, match[kind], match.start(kind))
    while True:
        yield _Token("end", "", len(text))


class _Parser:
    def __init__(
        self, text: str, vocabulary: Vocabulary, functions: Mapping[str, Function]
    ) -> None:
        self._text = text
        self._functions = functions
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
        if token.text == "pi" and "pi" not in self._vocabulary.names:
            return constant(math.pi)
        if token.kind == "name":
            return self._call(token.text) if self._next.text == "(" else self._column(token.text)
        if token.text == "-":
            return self._apply("neg", self._expression(Binding.SIGN))
        inner = self._expression(Binding.COMPARISON)
        self._expect(")")
        return inner

    def _call(self, name: str) -> Formula:
        names = [*_FUNCTION_NAMES, *self._functions]
        if name not in names:
            self._fail(f"there is no function {name!r}. Use {', '.join(names)}.")
        self._expect("(")
        args = [self._expression(Binding.COMPARISON)]
        while self._next.text == "," and len(args) <= 3:
            self._take()
            args.append(self._expression(Binding.COMPARISON))
        own = self._functions.get(name)
        arities = [own.arity] if own else [arity for known, arity in _FUNCTIONS if known == name]
        if len(args) not in arities:
            listed = " or ".join(map(str, arities))
            self._fail(f"the number of arguments of {name}() must be {listed}.")
        self._expect(")")
        if own:
            return self._checked(own.of(*args), args)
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
        return self._checked(apply(op, *args), args)

    def _checked(self, formula: Formula, args: Sequence[Formula]) -> Formula:
        for arg in args:
            if self._levels(arg) is not None:
                name = self._vocabulary.names[arg.index]
                self._fail(f'column {name!r} is categorical: test it with == "level".')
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
