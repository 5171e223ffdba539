"""The view of a whole model: its scorer's part, the names of its features, and the notes."""

from evofeat.formula.formula import Formula
from evofeat.formula.printing import compares, is_yes_or_no, number_text, quote_name
from evofeat.model.model import Model
from evofeat.model.view import Effects, Law, View
from evofeat.table.cells.dates import is_date
from evofeat.table.cells.numbers import marker_values

_LONGEST_INLINE = 32
_COMPARISON_NOTE = "A comparison is 1 where it holds, else 0."
_NO_PREDICTION_NOTE = (
    "Where a value is missing or the equation is undefined, there is no prediction."
)
_OPERATOR_NOTES = {
    "mod": "a % b is the remainder, with the sign of a.",
    "log": "log(a) is the natural logarithm of |a|.",
    "slog": "slog(a) is ln(1 + |a|), with the sign of a.",
    "sigmoid": "sigmoid(a) is 1 / (1 + exp(-a)).",
    "hypot": "hypot(a, b) is sqrt(a^2 + b^2).",
    "days": "days(a, b) counts the days from date a to date b.",
    "month": "month(a) runs from 1 in January to 12.",
    "weekday": "weekday(a) runs from 1 on Monday to 7 on Sunday.",
    "hour": "hour(a) runs from 0 to 23; a time that states its zone is first turned into UTC.",
    **dict.fromkeys(["gt", "ge", "lt", "le", "eq"], _COMPARISON_NOTE),
    **dict.fromkeys(["sin", "cos", "tan", "asin", "acos", "atan"], "Angles are in radians."),
}
_UNDEFINED_SOMEWHERE = {"div", "mod", "log", "sqrt", "pow", "ln", "log10", "asin", "acos"}


def view_of(model: Model) -> View:
    body = model.scorer.view(model)
    own = body.notes if isinstance(body, Effects | Law) else []
    return View(
        body,
        model.scale,
        model.class_names,
        model.vocabulary,
        {feature: model.features[feature] for feature in model.scorer.used_features()},
        abbreviations(model),
        [
            *own,
            *_reading_notes(model),
            *_fill_notes(model),
            *_operator_notes(model),
            *_threshold_notes(model),
            *_recalibration_notes(model),
        ],
    )


def abbreviations(model: Model) -> dict[int, str]:
    """f1, f2, ... for the used formulas that are too long to repeat, or would confuse a test."""
    if model.scorer.is_sum:
        return {}
    prefix = "f"
    while any(n.startswith(prefix) and n[len(prefix) :].isdigit() for n in model.schema.names):
        prefix += "_"
    unwieldy = [feature for feature in model.scorer.used_features() if _is_unwieldy(model, feature)]
    return {feature: f"{prefix}{count}" for count, feature in enumerate(unwieldy, 1)}


def _is_unwieldy(model: Model, feature: int) -> bool:
    is_long = not model.features[feature].is_column and len(model.text(feature)) > _LONGEST_INLINE
    return is_long or compares(model.features[feature])


def feature_label(model: Model, feature: int) -> str:
    """The formula's text, but a column goes by its name without quotes."""
    formula = model.features[feature]
    return model.schema.names[formula.index] if formula.is_column else model.text(feature)


def _reading_notes(model: Model) -> list[str]:
    """What whoever applies the model must know of how its columns were written."""
    schema, needed = model.schema, model.needed_columns()
    shared, own = marker_values(schema.origin.missing), []
    for column in needed:
        name = quote_name(schema.names[column])
        if schema.columns[column].is_date:
            own += [f"{text} in {name}" for text in schema.markers(column) if is_date(text)]
        else:
            numbers = schema.marker_numbers(column)
            own += [f"{number_text(n)} in {name}" for n in numbers if n not in shared]
    markers = [*map(number_text, shared), *own]
    units = [
        f"{quote_name(column.name)} in {'fractions of 1' if column.unit == '%' else column.unit}"
        for column in (schema.columns[position] for position in needed)
        if column.unit
    ]
    notes = {"These count as missing": markers, "Units": units}
    return [f"{title}: {', '.join(items)}." for title, items in notes.items() if items]


def _fill_notes(model: Model) -> list[str]:
    fills = [
        f"{quote_name(model.schema.names[column])}={number_text(model.fills[column])}"
        for column in model.needed_columns()
        if column in model.fills
    ]
    return [f"Where a value is missing, use: {', '.join(fills)}."] if fills else []


def _operator_notes(model: Model) -> list[str]:
    used = model.scorer.formulas(model.features)
    parts = [part for formula in used for part in formula.walk() if part.args]
    # A sum of effects puts a comparison that stands alone into words.
    in_words = () if model.scorer.uses_fills else used
    ops = {part.op for part in parts if not (part in in_words and is_yes_or_no(part))}
    notes = list(dict.fromkeys(note for op, note in _OPERATOR_NOTES.items() if op in ops))
    if tested := [part.args[0].index for part in parts if part.op == "missing"]:
        has_levels = any(model.schema.columns[column].levels for column in tested)
        unseen = " or is a level that training never saw" * has_levels
        notes.append(f"missing(a) is 1 where a is missing in the row as given{unseen}, else 0.")
    if not model.scorer.is_protected:
        return [*notes, _NO_PREDICTION_NOTE] if model.needed_columns() else notes
    if model.scorer.uses_fills and any(_can_lack_an_operand(model, part) for part in parts):
        notes.append("An operation with a missing operand gives 0.")
    if ops & _UNDEFINED_SOMEWHERE:
        notes.append("An operation with no finite result, such as dividing by 0, gives 0.")
    return notes


def _can_lack_an_operand(model: Model, formula: Formula) -> bool:
    unfilled = (arg.is_column and arg.index not in model.fills for arg in formula.args)
    return formula.op != "missing" and any(unfilled)


def _recalibration_notes(model: Model) -> list[str]:
    if (done := model.recalibration) is None:
        return []
    scaled = f"each effect is {number_text(done.slope)} times that first fitted"
    how = "the effects are as first fitted" if done.slope == 1 else scaled
    return [f"Recalibrated on {done.n_rows:,} other rows: {how}."]


def _threshold_notes(model: Model) -> list[str]:
    point, names = model.operating_point, model.class_names
    if point is None or point.threshold is None:
        return []
    other = names[1 - point.positive] if len(names) == 2 else "the likeliest other class"
    return [
        f"Predict {names[point.positive]} where its probability is at least "
        f"{number_text(point.threshold)}, else {other}."
    ]
