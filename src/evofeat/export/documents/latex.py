"""A model as a piece of a LaTeX document. It needs the package amsmath."""

from collections.abc import Callable, Sequence

from evofeat.export.documents.latex_effects import (
    characteristics_blocks,
    effects_blocks,
    grid_blocks,
    summary_blocks,
)
from evofeat.export.documents.latex_notation import Latex, escaped, paragraph
from evofeat.export.names import origin
from evofeat.formula.formula import Formula
from evofeat.model.characteristics import training_table
from evofeat.model.model import Model
from evofeat.model.view import (
    Addend,
    Bells,
    Branch,
    Clause,
    Effects,
    Law,
    Likelihoods,
    Outline,
    Sums,
    View,
)
from evofeat.model.wording import view_of

_DEEPEST_INDENT = 20


def to_latex(model: Model) -> str:
    view = view_of(model)
    latex = Latex(view.vocabulary)
    names = {feature: latex.formula(formula) for feature, formula in view.features.items()}
    short = {f: rf"f_{{{name.lstrip('f_')}}}" for f, name in view.short_names.items()}
    blocks = [_aligned([f"{short[f]} &= {names[f]}" for f in short])] if short else []
    blocks += _LAYOUTS[type(view.body)](view, view.body, latex, names | short)
    heading = rf"% {origin()}. Needs \usepackage{{amsmath}}."
    blocks += [*map(paragraph, view.notes), *grid_blocks(view.grid), *summary_blocks(view)]
    blocks += characteristics_blocks(training_table(model))
    return "\n\n".join([heading, *blocks]) + "\n"


def _aligned(lines: Sequence[str]) -> str:
    body = " \\\\\n".join(f"  {line}" for line in lines)
    return f"{{\\allowdisplaybreaks\\begin{{align*}}\n{body}\n\\end{{align*}}}}"


def _sums(view: View, sums: Sums, latex: Latex, names: dict[int, str]) -> list[str]:
    lines = []
    scores = [f"s({latex.name(name)})" for name in view.classes] or [latex.name("score")]
    for label, score in enumerate(scores):
        lines.append(f"{score} &= {latex.number(sums.intercepts[label])}")
        for term in sums.terms:
            if weight := term.weights[label]:
                factor = _clipped(latex, view.features[term.feature], term)
                sign = "-" if weight < 0 else "+"
                lines.append(rf"&\quad {sign} {latex.number(abs(weight))} \cdot {factor}")
    if not view.classes:
        return [_aligned(lines), paragraph(view.scale.rule("score"))]
    rule = r"\frac{e^{s(c)}}{\sum_k e^{s(k)}}"
    if sums.floor:
        rule = rf"{latex.number(sums.floor)} + {latex.number(sums.span)} \cdot {rule}"
    return [_aligned([*lines, f"P(c) &= {rule}"])]


def _clipped(latex: Latex, formula: Formula, term: Addend) -> str:
    """A linear model's feature within its bounds, ready to follow its weight."""
    if term.lower is None and term.upper is None:
        return latex.factor(formula)
    text = latex.formula(formula)
    for function, bound in (("max", term.lower), ("min", term.upper)):
        text = text if bound is None else latex.call(function, text, latex.number(bound))
    return text


def _outline(view: View, outline: Outline, latex: Latex, names: dict[int, str]) -> list[str]:
    lines = []
    for branch in outline.listed():
        indent = 1.5 * min(max(branch.depth - 1, 0), _DEEPEST_INDENT)
        margin = rf"\hangindent={indent + 3:g}em\hspace*{{{indent:g}em}}"
        line = margin + _condition(branch, latex, names)
        if branch.leaf:
            label = escaped(view.classes[branch.leaf.label])
            line += rf": \textbf{{{label}}} ({branch.leaf.support})"
        lines.append(line)
    listing = "\\begin{flushleft}\n" + " \\par\n".join(lines) + "\n\\end{flushleft}"
    legend = "Each leaf gives its class, and how many of the leaf's training rows have it."
    return [listing, *map(paragraph, [legend, *outline.notes])]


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


def _likelihoods(view: View, bayes: Likelihoods, latex: Latex, names: dict[int, str]) -> list[str]:
    classes = [latex.name(name) for name in view.classes]
    lines = [r"P(c \mid x) &\propto P(c) \prod_j P(x_j \mid c)"]
    lines += [f"P({c}) &= {latex.number(p)}" for c, p in zip(classes, bayes.priors, strict=True)]
    for feature, part in bayes.features.items():
        name = names[feature]
        if isinstance(part, dict):
            lines += [
                rf"P({name} = {latex.level(level)} \mid {c}) &= {latex.number(p)}"
                for level, row in part.items()
                for c, p in zip(classes, row, strict=True)
            ]
        else:
            lines += _normal_lines(name, part, classes, latex)
    rule = (
        r"\noindent A value is rounded to a multiple of its $\delta$, and its likelihood is the "
        r"probability within $\delta / 2$ of that multiple, but at least "
        rf"${latex.number(bayes.least)}$. A missing value is left out of the product."
    )
    return [_aligned(lines), rule]


def _normal_lines(name: str, normal: Bells, classes: list[str], latex: Latex) -> list[str]:
    lines = [
        rf"{name} \mid {c} &\sim \mathcal{{N}}({latex.number(mean)},\ ({latex.number(spread)})^2)"
        for c, mean, spread in zip(classes, normal.means, normal.deviations, strict=True)
    ]
    return [*lines, rf"\delta({name}) &= {latex.number(normal.step)}"]


def _law(view: View, law: Law, latex: Latex, names: dict[int, str]) -> list[str]:
    return [_aligned([f"{latex.column(law.target)} &= {names[0]}"])]


_LAYOUTS: dict[type, Callable[..., list[str]]] = {
    Effects: effects_blocks,
    Law: _law,
    Outline: _outline,
    Sums: _sums,
    Likelihoods: _likelihoods,
}
