"""A model as a Graphviz graph: a tree as itself, another as the flow from columns to scores."""

import textwrap

from evofeat.escaping import printable
from evofeat.export.documents.palette import class_colour
from evofeat.export.names import origin
from evofeat.formula.printing import number_text
from evofeat.model.describe import notes
from evofeat.model.gaps import gap_notes
from evofeat.model.model import Model
from evofeat.model.outline import Branch, branches
from evofeat.model.scorers.bayes import Bayes, Normal
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Rule, Tree
from evofeat.model.wording import (
    abbreviations,
    feature_labels,
    leaf_class,
    leaf_support,
    normal_text,
)

_LABEL_WIDTH = 40
_CAPTION_WIDTH = 100
_CENTRED, _FLUSH_LEFT = r"\n", r"\l"
_STYLE = [
    'graph [fontname="Helvetica", fontsize=10, labeljust=l]',
    'node [fontname="Helvetica", shape=box, style="rounded,filled", fillcolor="#f1f3f5"]',
    'edge [fontname="Helvetica", fontsize=10]',
]


def to_dot(model: Model) -> str:
    scorer = model.scorer
    if isinstance(scorer, Tree):
        statements = _tree(model, scorer)
        caption = [f"{name} = {model.text(f)}" for f, name in abbreviations(model).items()]
        caption += gap_notes(model, scorer)
    elif isinstance(scorer, Linear):
        statements, caption = _flow(model) + _linear(model, scorer), [_softmax_note(scorer)]
    else:
        assert isinstance(scorer, Bayes)
        statements = _flow(model) + _bayes(model, scorer)
        caption = ["Naive Bayes: a class's prior is multiplied by each feature's likelihood."]
    label = _quoted(*caption, *notes(model), width=_CAPTION_WIDTH, ending=_FLUSH_LEFT)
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


def _tree(model: Model, tree: Tree) -> list[str]:
    labels, statements = feature_labels(model), ["ordering=out"]
    outline = list(branches(model, tree))
    by_index = {branch.index: branch for branch in outline}
    for branch in outline:
        node, name = branch.node, f"n{branch.index}"
        if node.test is None:
            label = leaf_class(model, node)
            text = model.class_names[label], leaf_support(model, node)
            statements.append(_class_node(name, label, *text))
        elif isinstance(node.test, Rule):
            statements.append(f"{name} [label={_rule(by_index[node.children[0]], labels)}]")
        else:
            statements.append(f"{name} [label={_quoted(labels[node.test.feature])}]")
        if branch.parent is not None:
            is_rule = isinstance(tree.nodes[branch.parent].test, Rule)
            answer = ("yes" if branch.clauses else "no") if is_rule else branch.clauses[0].text
            statements.append(f"n{branch.parent} -> {name} [label={_quoted(answer)}]")
    return statements


def _rule(branch: Branch, labels: dict[int, str]) -> str:
    first, *others = (f"{labels[clause.feature]} {clause.text}" for clause in branch.clauses)
    return _quoted(first, *(f"{branch.joiner} {text}" for text in others))


def _flow(model: Model) -> list[str]:
    statements = ["rankdir=LR"]
    for column in model.needed_columns():
        label = _quoted(model.schema.names[column])
        statements.append(f'c{column} [label={label}, style=filled, fillcolor="white"]')
    for feature in model.scorer.used_features():
        if not model.features[feature].is_column:
            statements.append(f"f{feature} [label={_quoted(model.text(feature))}]")
            statements += [f"c{c} -> f{feature}" for c in model.features[feature].columns()]
    return statements


def _feature_node(model: Model, feature: int) -> str:
    formula = model.features[feature]
    return f"c{formula.index}" if formula.is_column else f"f{feature}"


def _linear(model: Model, linear: Linear) -> list[str]:
    statements = []
    for label, name in enumerate(model.class_names):
        start = f"starts at {number_text(linear.intercepts[label])}"
        statements.append(_class_node(f"s{label}", label, f"score of {name}", start))
        for term in linear.terms:
            if weight := term.coefficients[label]:
                text = _quoted(f"× {number_text(weight)}", *_bounds(term))
                statements.append(
                    f"{_feature_node(model, term.feature)} -> s{label} [label={text}]"
                )
    return statements


def _bounds(term: Term) -> list[str]:
    limits = (("at least", term.lower), ("at most", term.upper))
    return [f"taken as {side} {number_text(bound)}" for side, bound in limits if bound is not None]


def _softmax_note(linear: Linear) -> str:
    mixed = f"{number_text(linear.floor)} + {number_text(linear.span)} × " if linear.floor else ""
    return f"Probability of a class = {mixed}exp(its score) / the sum of exp(score) of all classes."


def _bayes(model: Model, bayes: Bayes) -> list[str]:
    statements = []
    for label, name in enumerate(model.class_names):
        statements.append(_class_node(f"s{label}", label, name, f"prior {bayes.priors[label]:.3g}"))
        for feature, part in enumerate(bayes.features):
            if isinstance(part, Normal):
                text = normal_text(part, label)
            else:
                shares = zip(model.levels(feature) or (), part.likelihoods, strict=True)
                text = ", ".join(f"{level} {by_class[label]:.0%}" for level, by_class in shares)
            edge = f"{_feature_node(model, feature)} -> s{label}"
            statements.append(f"{edge} [label={_quoted(text)}]")
    return statements
