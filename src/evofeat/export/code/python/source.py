"""Writing Python source: literals, wrapped calls, and copies of the helpers."""

import ast
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from evofeat.escaping import printable

INDENT = "    "
_WIDTH = 100


@dataclass(frozen=True)
class Group:
    """Items between brackets: on one line where they fit, else on a line each."""

    opening: str
    items: Sequence["Snippet"]
    closing: str


Snippet = str | Group


def call(function: str, *arguments: Snippet) -> Group:
    return Group(f"{function}(", arguments, ")")


def listed(items: Iterable[Snippet]) -> Group:
    return Group("[", list(items), "]")


def prefixed(prefix: str, code: Snippet) -> Snippet:
    if isinstance(code, str):
        return prefix + code
    return Group(prefix + code.opening, code.items, code.closing)


def literal(value: Any) -> Snippet:
    """Source for None, a number or text, or for a list or dict of those."""
    if isinstance(value, dict):
        entries = [prefixed(f"{literal(key)}: ", literal(item)) for key, item in value.items()]
        return Group("{", entries, "}")
    if isinstance(value, list | tuple):
        return listed(map(literal, value))
    if isinstance(value, str):
        text = repr(str(value))
        return text if '"' in text else f'"{text[1:-1]}"'
    return repr(float(value) if isinstance(value, float) else value)


def one_line(code: Snippet) -> str:
    if isinstance(code, str):
        return code
    return code.opening + ", ".join(map(one_line, code.items)) + code.closing


def lines(code: Snippet, depth: int = 0, suffix: str = "") -> list[str]:
    line = INDENT * depth + one_line(code) + suffix
    if isinstance(code, str) or len(line) <= _WIDTH:
        return [line]
    inner = [line for item in code.items for line in lines(item, depth + 1, ",")]
    return [INDENT * depth + code.opening, *inner, INDENT * depth + code.closing + suffix]


def comment(text: str, depth: int = 0) -> list[str]:
    margin = INDENT * depth + "# "
    return [margin + line for line in textwrap.wrap(printable(text), _WIDTH - len(margin))]


def function(signature: str, summary: str | None, body: Sequence[str]) -> str:
    """`summary` is our own text, never the user's."""
    docstring = [f'{INDENT}"""{summary}"""'] if summary else []
    return "\n".join([f"def {signature}:", *docstring, *body])


@cache
def helpers() -> dict[str, str]:
    """The source of each top-level statement of the runtime, by the name that it defines."""
    source = (files("evofeat.export.code.python") / "runtime.py").read_text(encoding="utf-8")
    source = re.sub(r" +# noqa.*", "", source)
    source_lines = source.splitlines()
    found = {}
    for node in ast.parse(source).body:
        text = "\n".join(source_lines[node.lineno - 1 : node.end_lineno])
        if isinstance(node, ast.FunctionDef):
            found[node.name] = text
        elif isinstance(node, ast.Import):
            found[node.names[0].name] = text
        elif isinstance(node, ast.Assign):
            found[ast.unparse(node.targets[0])] = text
    return found


def helpers_for(source: str) -> list[str]:
    """The imports and helpers that `source` needs, in the runtime's order."""
    needed: set[str] = set()
    pending = [source]
    while pending:
        used = {node.id for node in ast.walk(ast.parse(pending.pop())) if type(node) is ast.Name}
        new = (used & helpers().keys()) - needed
        needed |= new
        pending += [helpers()[name] for name in new]
    return [text for name, text in helpers().items() if name in needed]
