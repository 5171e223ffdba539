"""The calculator's page: a field for each column, and the model as data for its script."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.documents.html import model_html
from evofeat.export.documents.templating import render
from evofeat.export.names import origin
from evofeat.formula.formula import Formula
from evofeat.formula.printing import number_text
from evofeat.model.model import Model
from evofeat.model.scorers.additive import Additive
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.equation import Equation
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree
from evofeat.model.wording import view_of

Data = dict[str, Any]


class _Field(NamedTuple):
    """`column` is its position in the schema, or None for an exposure that is no feature."""

    column: int | None
    name: str
    levels: tuple[str, ...] | None = None
    range: tuple[float, float] | None = None
    codes: tuple[float, ...] = ()
    fill: float | None = None
    markers: tuple[float | str, ...] = ()
    is_date: bool = False
    about: str = ""

    @property
    def hint(self) -> str:
        span = self.range and "{:.6g} to {:.6g} in training".format(*self.range)
        codes = self.codes and f"codes {', '.join(map(number_text, self.codes))}"
        form = self.is_date and "a date, as in 2024-01-31 or 2024-01-31 14:30"
        return "; ".join(part for part in (self.about, form, span, codes) if part)


def to_calculator(model: Model) -> str:
    fields, point, scale = _fields(model), model.operating_point, model.scale
    names = [field.name for field in fields]
    data = {
        "fields": [field._asdict() for field in fields],
        "features": list(map(_nested, model.features)),
        "names": [printable(model.text(feature)) for feature in range(len(model.features))],
        "scorer": msgspec.to_builtins(model.scorer, enc_hook=lambda number: number.item())
        | _EXTRAS[type(model.scorer)](model, model.scorer),
        "link": _link(model),
        "exposure": names.index(scale.exposure) if scale.exposure else None,
        "classes": list(map(printable, model.class_names)),
        "is_centred": model.scorer.why_no_reasons() is None,
        "positive": model.positive,
        "threshold": point and point.threshold,
        "words": {"subject": scale.subject, "unit": scale.unit, "time": scale.time},
    }
    return (
        render(
            "calculator.html",
            ("evofeat.export.code.calculator",),
            title=f"Calculator for {model.target}" if model.target else "Calculator",
            origin=origin(),
            fields=fields,
            data=data,
            model_view=Markup(model_html(model)),
        )
        + "\n"
    )


def _fields(model: Model) -> list[_Field]:
    """The most important columns first, where that is known."""
    ranked = model.scorer.strongest_first() or model.scorer.used_features()
    fields = []
    for c in dict.fromkeys(c for feature in ranked for c in model.features[feature].columns()):
        column, codes = model.schema.columns[c], tuple(model.scorer.codes().get(c, ()))
        known = model.ranges.get(c), codes, model.fills.get(c)
        markers = tuple[float | str, ...](
            [*model.schema.marker_numbers(c), *model.schema.markers(c)]
        )
        unit = column.unit and ("as a fraction of 1" if column.unit == "%" else f"in {column.unit}")
        about = ", ".join(filter(None, [column.label, unit]))
        fields.append(_Field(c, column.name, column.levels, *known, markers, column.is_date, about))
    if model.scale.exposure and model.scale.exposure not in [field.name for field in fields]:
        fields.append(_Field(None, model.scale.exposure))
    return fields


def _nested(formula: Formula) -> list[Any]:
    """The operator, then its operands; or "column" or "constant", then its number."""
    return [formula.op, *(map(_nested, formula.args) if formula.args else [formula.value])]


def _link(model: Model) -> Data:
    if model.link is None:
        return {"kind": "classes"}
    return {"kind": model.link.__struct_config__.tag, "hazards": model.scale.hazards}


def _additive(model: Model, additive: Additive) -> Data:
    operands = [
        {
            "formula": _nested(operand.formula),
            "flag": operand.flag and _nested(operand.flag),
            "columns": list(operand.columns.items()),
        }
        for operand in additive.operands(model.features)
    ]
    effects = msgspec.to_builtins(additive.applied(), enc_hook=lambda number: number.item())
    return {"effects": effects, "operands": operands, "centres": additive.centres()}


def _linear(model: Model, linear: Linear) -> Data:
    return {"bounds": [term.bounds() for term in linear.terms]}


def _tree(model: Model, tree: Tree) -> Data:
    """What is true of the rows that reach each node."""
    view, branches, steps = view_of(model), tree.view(model).branches, {}
    for index, branch in branches.items():
        tests = (f"{view.label(c.feature)} {c.text.removesuffix(c.star)}" for c in branch.clauses)
        steps[index] = printable(f" {branch.joiner} ".join(tests))
        if branch.parent is not None and not branch.clauses:
            steps[index] = f"not ({steps[branches[branch.parent].children[0]]})"
    return {"steps": steps, "also_equal": [(c.threshold, c.also_equal) for c in tree.cuts()]}


_EXTRAS: dict[type, Callable[..., Data]] = {
    Additive: _additive,
    Equation: lambda model, equation: {},
    Linear: _linear,
    Tree: _tree,
    Bayes: lambda model, bayes: {},
}
"""What runtime.js needs of each scorer, beyond its part of the model file."""
