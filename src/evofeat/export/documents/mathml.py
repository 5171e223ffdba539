"""Formulas as MathML, which browsers typeset without scripts."""

from html import escape

from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.documents.typeset import Notation
from evofeat.formula.formula import Formula

_SIGNS = {
    **{"add": "+", "sub": "−", "neg": "−", "mul": "×", "times": "×", "mod": "mod"},
    **{"gt": "&gt;", "ge": "≥", "lt": "&lt;", "le": "≤", "eq": "="},
}


class MathML(Notation):
    pi = "<mi>π</mi>"

    def whole(self, formula: Formula) -> Markup:
        return Markup(f'<math displaystyle="true">{self.formula(formula)}</math>')

    def name(self, text: str) -> str:
        return f'<mi mathvariant="normal">{escape(printable(text))}</mi>'

    def digits(self, text: str) -> str:
        return f"<mn>{text}</mn>"

    def sign(self, op: str) -> str:
        spacing = ' lspace="0.3em" rspace="0.3em"' if op == "mod" else ""
        return f"<mo{spacing}>{_SIGNS[op]}</mo>"

    def row(self, *pieces: str) -> str:
        return f"<mrow>{''.join(pieces)}</mrow>"

    def fenced(self, opening: str, inner: str, closing: str) -> str:
        # Stretchy brackets are wide, so only what is tall gets them.
        tag = "<mo>" if "<mfrac>" in inner else '<mo stretchy="false">'
        return self.row(f"{tag}{opening}</mo>", self.row(inner), f"{tag}{closing}</mo>")

    def fraction(self, top: str, bottom: str) -> str:
        return f"<mfrac>{top}{bottom}</mfrac>"

    def power(self, base: str, exponent: str) -> str:
        return f"<msup>{base}{exponent}</msup>"

    def root(self, inner: str) -> str:
        return f"<msqrt>{inner}</msqrt>"

    def call(self, function: str, *operands: str) -> str:
        name = f"<mi>{function}</mi>"
        if not operands:
            return name
        return self.row(name, self.fenced("(", "<mo>,</mo>".join(operands), ")"))
