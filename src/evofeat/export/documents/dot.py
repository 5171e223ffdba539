"""A model as a Graphviz graph: a tree as itself, another as the flow from columns to scores."""

import textwrap
from collections.abc import Callable

from evofeat.escaping import printable
from evofeat.export.documents.palette import class_colour
from evofeat.export.names import origin
from evofeat.formula.printing import number_text
from evofeat.model.model import Model
from evofeat.model.scale import Grid
from evofeat.model.view import Addend, Bells, Branch, Effects, Law, Likelihoods, Outline, Sums, View
from evofeat.model.wording import view_of

_LABEL_WIDTH = 40
_CAPTION_WIDTH = 100
_CENTRED, _FLUSH_LEFT = r"\n", r"\l"
_STYLE = [
    'graph [fontname="Helvetica", fontsize=10, labeljust=l]',
    'node [fontname="Helvetica", shape=box, style="rounded,filled", fillcolor="#f1f3f5"]',
    'edge [fontname="Helvetica", fontsize=10]',
]

Graph = tuple[list[str], list[str]]
"""Statements, and the paragraphs of a caption."""


def to_dot(model: Model) -> str:
    view = view_of(model)
    statements, caption = _LAYOUTS[type(view.body)](view, view.body)
    label = _quoted(
        *caption, *view.notes, *_grid(view.grid), width=_CAPTION_WIDTH, ending=_FLUSH_LEFT
    )
    body = "".join(f"  {statement}\n" for statement in [*_STYLE, f"label={label}", *statements])
    return f"// {origin()}.\ndigraph model {{\n{body}}}\n"


def _quoted(*paragraphs: str, width: int = _LABEL_WIDTH, ending: str = _CENTRED) -> str:
    """A label in which Graphviz finds no escape sequence or entity of the user's."""
    lines = [line for text in paragraphs for line in textwrap.wrap(printable(text), width)]
    lines = [line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in lines]
    if ending == _CENTRED and len(lines) <= 20:
        return f'"{ending.join(lines)}"'
    # Graphviz limits a string's length, but joins strings with +.
    return "\n    + ".join(f'"{line}{ending}"' for line in lines) or '""'


def _class_node(name: str, label: int, *paragraphs: str) -> str:
    colour = class_colour(label)
    return f'{name} [label={_quoted(*paragraphs)}, color="{colour}", fillcolor="{colour}30"]'


def _outline(view: View, outline: Outline) -> Graph:
    statements = ["ordering=out"]
    # A rule is a question in its node. A simple test has its answers on the edges.
    rules = {branch.parent for branch in outline.branches.values() if not branch.clauses}
    for index, branch in outline.branches.items():
        if leaf := branch.leaf:
            texts = [view.classes[leaf.label], leaf.support]
            statements.append(_class_node(f"n{index}", leaf.label, *texts))
        else:
            first = outline.branches[branch.children[0]]
            texts = _rule(view, first) if index in rules else [view.label(first.clauses[0].feature)]
            statements.append(f"n{index} [label={_quoted(*texts)}]")
        if branch.parent is not None:
            is_rule = branch.parent in rules
            answer = ("yes" if branch.clauses else "no") if is_rule else branch.clauses[0].text
            statements.append(f"n{branch.parent} -> n{index} [label={_quoted(answer)}]")
    caption = [f"{name} = {view.text(feature)}" for feature, name in view.short_names.items()]
    return statements, caption + outline.notes


def _rule(view: View, branch: Branch) -> list[str]:
    first, *others = (f"{view.label(clause.feature)} {clause.text}" for clause in branch.clauses)
    return [first, *(f"{branch.joiner} {text}" for text in others)]


def _flow(view: View) -> list[str]:
    """From the columns to the features."""
    statements = ["rankdir=LR"]
    for column in sorted({c for formula in view.features.values() for c in formula.columns()}):
        label = _quoted(view.vocabulary.names[column])
        statements.append(f'c{column} [label={label}, style=filled, fillcolor="white"]')
    for feature, formula in view.features.items():
        if not formula.is_column:
            statements.append(f"f{feature} [label={_quoted(view.text(feature))}]")
            statements += [f"c{c} -> f{feature}" for c in formula.columns()]
    return statements


def _node(view: View, feature: int) -> str:
    formula = view.features[feature]
    return f"c{formula.index}" if formula.is_column else f"f{feature}"


def _edge(view: View, feature: int, label: int, *paragraphs: str) -> str:
    return f"{_node(view, feature)} -> s{label} [label={_quoted(*paragraphs)}]"


def _sums(view: View, sums: Sums) -> Graph:
    statements = _flow(view)
    for label, name in enumerate([f"score of {name}" for name in view.classes] or ["score"]):
        start = f"starts at {number_text(sums.intercepts[label])}"
        statements.append(_class_node(f"s{label}", label, name, start))
        for term in sums.terms:
            if weight := term.weights[label]:
                texts = f"× {number_text(weight)}", *_bounds(term)
                statements.append(_edge(view, term.feature, label, *texts))
    mixed = f"{number_text(sums.floor)} + {number_text(sums.span)} × " if sums.floor else ""
    rule = f"Probability of a class = {mixed}exp(its score) / the sum of exp(score) of all classes."
    return statements, [rule if view.classes else view.scale.rule("score")]


def _effects(view: View, effects: Effects) -> Graph:
    """Each effect is a box that lists its cases, between its feature and the totals."""
    statements, names = _flow(view), view.scale.names
    result = "product" if view.scale.as_factors else "total"
    for score, name in enumerate([f"total of {name}" for name in names] or [result]):
        statements.append(
            _class_node(f"s{score}", score, name, f"starts at {effects.start[score]}")
        )
        for each in effects.listings:
            cases = each.cases + each.others
            if names and not any(case.adds[score] for case in cases):
                continue
            box, rows = f"e{each.feature}_{score}", [f"{c.label}: {c.texts[score]}" for c in cases]
            label = _quoted(each.name, *rows, width=_CAPTION_WIDTH // 2, ending=_FLUSH_LEFT)
            statements.append(f'{box} [label={label}, fillcolor="white"]')
            statements.append(f"{_node(view, each.feature)} -> {box} -> s{score}")
    return statements, [effects.rule, *effects.groups]


def _grid(grid: Grid | None) -> list[str]:
    if grid is None:
        return []
    pairs = [f"{top}: {bottom}" for top, bottom in zip(grid.top, grid.bottom, strict=True)]
    return [grid.before, f"({pairs[0]}) {', '.join(pairs[1:])}", grid.after]


def _bounds(term: Addend) -> list[str]:
    limits = (("at least", term.lower), ("at most", term.upper))
    return [f"taken as {side} {number_text(bound)}" for side, bound in limits if bound is not None]


def _likelihoods(view: View, bayes: Likelihoods) -> Graph:
    statements = _flow(view)
    for label, name in enumerate(view.classes):
        statements.append(_class_node(f"s{label}", label, name, f"prior {bayes.priors[label]:.3g}"))
        for feature, part in bayes.features.items():
            if isinstance(part, Bells):
                text = part.text(label)
            else:
                text = ", ".join(f"{level} {shares[label]:.0%}" for level, shares in part.items())
            statements.append(_edge(view, feature, label, text))
    return statements, ["Naive Bayes: a class's prior is multiplied by each feature's likelihood."]


def _law(view: View, law: Law) -> Graph:
    return [*_flow(view), _class_node("s0", 0, law.target), _edge(view, 0, 0, "=")], []


_LAYOUTS: dict[type, Callable[..., Graph]] = {
    Effects: _effects,
    Law: _law,
    Outline: _outline,
    Sums: _sums,
    Likelihoods: _likelihoods,
}
