"""A model as a piece of a LaTeX document. It needs the package amsmath."""

import re
from collections.abc import Sequence

from evofeat.escaping import printable
from evofeat.export.documents.typeset import Notation
from evofeat.export.names import origin
from evofeat.formula.formula import Formula
from evofeat.model.describe import notes
from evofeat.model.gaps import gap_notes
from evofeat.model.model import Model
from evofeat.model.outline import Branch, Clause, branches
from evofeat.model.scorers.bayes import LEAST_LIKELIHOOD, Bayes, Frequencies, Normal
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Tree
from evofeat.model.wording import abbreviations, leaf_class, leaf_support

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
_DEEPEST_INDENT = 20


def escaped(text: str) -> str:
    # LaTeX would join two hyphens into a dash.
    return re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))


class Latex(Notation):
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


def to_latex(model: Model) -> str:
    scorer, latex = model.scorer, Latex(model.vocabulary)
    if isinstance(scorer, Linear):
        blocks = _linear(model, scorer, latex)
    else:
        short = {f: rf"f_{{{name.lstrip('f_')}}}" for f, name in abbreviations(model).items()}
        names = {f: latex.formula(model.features[f]) for f in scorer.used_features()}
        blocks = [_aligned([f"{short[f]} &= {names[f]}" for f in short])] if short else []
        if isinstance(scorer, Tree):
            blocks += _tree(model, scorer, latex, names | short)
        else:
            assert isinstance(scorer, Bayes)
            blocks += _bayes(model, scorer, latex, names | short)
    heading = rf"% {origin()}. Needs \usepackage{{amsmath}}."
    return "\n\n".join([heading, *blocks, *map(_paragraph, notes(model))]) + "\n"


def _paragraph(text: str) -> str:
    return rf"\noindent {escaped(text)}"


def _aligned(lines: Sequence[str]) -> str:
    body = " \\\\\n".join(f"  {line}" for line in lines)
    return f"{{\\allowdisplaybreaks\\begin{{align*}}\n{body}\n\\end{{align*}}}}"


def _linear(model: Model, linear: Linear, latex: Latex) -> list[str]:
    lines = []
    for label, name in enumerate(model.class_names):
        lines.append(f"s({latex.name(name)}) &= {latex.number(linear.intercepts[label])}")
        for term in linear.terms:
            if weight := term.coefficients[label]:
                factor = _clipped(latex, model.features[term.feature], term)
                sign = "-" if weight < 0 else "+"
                lines.append(rf"&\quad {sign} {latex.number(abs(weight))} \cdot {factor}")
    rule = r"\frac{e^{s(c)}}{\sum_k e^{s(k)}}"
    if linear.floor:
        rule = rf"{latex.number(linear.floor)} + {latex.number(linear.span)} \cdot {rule}"
    return [_aligned([*lines, f"P(c) &= {rule}"])]


def _clipped(latex: Latex, formula: Formula, term: Term) -> str:
    """A linear model's feature within its bounds, ready to follow its weight."""
    if term.lower is None and term.upper is None:
        return latex.factor(formula)
    text = latex.formula(formula)
    for function, bound in (("max", term.lower), ("min", term.upper)):
        text = text if bound is None else latex.call(function, text, latex.number(bound))
    return text


def _tree(model: Model, tree: Tree, latex: Latex, names: dict[int, str]) -> list[str]:
    lines = []
    for branch in branches(model, tree):
        if branch.parent is None and branch.node.children:
            continue
        indent = 1.5 * min(max(branch.depth - 1, 0), _DEEPEST_INDENT)
        margin = rf"\hangindent={indent + 3:g}em\hspace*{{{indent:g}em}}"
        line = margin + _condition(branch, latex, names)
        if not branch.node.children:
            label = escaped(model.class_names[leaf_class(model, branch.node)])
            line += rf": \textbf{{{label}}} ({leaf_support(model, branch.node)})"
        lines.append(line)
    listing = "\\begin{flushleft}\n" + " \\par\n".join(lines) + "\n\\end{flushleft}"
    legend = "Each leaf gives its class, and how many of the leaf's training rows have it."
    return [listing, *map(_paragraph, [legend, *gap_notes(model, tree)])]


def _condition(branch: Branch, latex: Latex, names: dict[int, str]) -> str:
    if not branch.clauses:
        return "always" if branch.parent is None else "otherwise"
    return "if " + f" {branch.joiner} ".join(_clause(c, latex, names) for c in branch.clauses)


def _clause(clause: Clause, latex: Latex, names: dict[int, str]) -> str:
    if clause.threshold is None:
        return f"${names[clause.feature]}$ {escaped(clause.text)}"
    relation = latex.sign("gt" if clause.relation == ">" else "le")
    text = f"${names[clause.feature]} {relation} {latex.number(clause.threshold)}$"
    return text + clause.star


def _bayes(model: Model, bayes: Bayes, latex: Latex, names: dict[int, str]) -> list[str]:
    classes = [latex.name(name) for name in model.class_names]
    lines = [r"P(c \mid x) &\propto P(c) \prod_j P(x_j \mid c)"]
    lines += [f"P({c}) &= {latex.number(p)}" for c, p in zip(classes, bayes.priors, strict=True)]
    for feature, part in enumerate(bayes.features):
        name = names[feature]
        if isinstance(part, Frequencies):
            lines += [
                rf"P({name} = {latex.level(level)} \mid {c}) &= {latex.number(p)}"
                for level, row in zip(model.levels(feature) or (), part.likelihoods, strict=True)
                for c, p in zip(classes, row, strict=True)
            ]
        else:
            lines += _normal_lines(name, part, classes, latex)
    rule = (
        r"\noindent A value is rounded to a multiple of its $\delta$, and its likelihood is the "
        r"probability within $\delta / 2$ of that multiple, but at least "
        rf"${latex.number(LEAST_LIKELIHOOD)}$. A missing value is left out of the product."
    )
    return [_aligned(lines), rule]


def _normal_lines(name: str, normal: Normal, classes: list[str], latex: Latex) -> list[str]:
    lines = [
        rf"{name} \mid {c} &\sim \mathcal{{N}}({latex.number(mean)},\ ({latex.number(spread)})^2)"
        for c, mean, spread in zip(classes, normal.means, normal.deviations, strict=True)
    ]
    return [*lines, rf"\delta({name}) &= {latex.number(normal.precision)}"]
