"""Formulas and users' text in LaTeX."""

import re

from evofeat.escaping import printable
from evofeat.export.documents.typeset import Notation

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        **{"“": "``", "”": "''", "‘": "`", "’": "'"},
        # After a line break, LaTeX would take these for its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_SIGNS = {
    **{"add": "+", "sub": "-", "neg": "-", "mul": r"\cdot", "times": r"\times", "mod": r"\bmod"},
    **{"gt": ">", "ge": r"\geq", "lt": "<", "le": r"\leq", "eq": "="},
}


def escaped(text: str) -> str:
    # LaTeX would join two hyphens into a dash.
    return re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))


class Latex(Notation):
    pi = r"\pi"

    def name(self, text: str) -> str:
        return rf"\text{{{escaped(text)}}}"

    def digits(self, text: str) -> str:
        return text

    def sign(self, op: str) -> str:
        return _SIGNS[op]

    def row(self, *pieces: str) -> str:
        return " ".join(pieces)

    def fenced(self, opening: str, inner: str, closing: str) -> str:
        return rf"\left{opening} {inner} \right{closing}"

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def root(self, inner: str) -> str:
        return rf"\sqrt{{{inner}}}"

    def call(self, function: str, *operands: str) -> str:
        name = rf"\operatorname{{{function}}}"
        return name + self.fenced("(", ", ".join(operands), ")") if operands else name


def paragraph(text: str) -> str:
    return rf"\noindent {escaped(text)}"
