"""The exported module as a whole."""

from itertools import groupby

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.scorers import scorer_source
from evofeat.export.code.python.source import helpers_for, lines, literal, prefixed
from evofeat.export.names import origin, plain_labels
from evofeat.model.model import Model

_DOCSTRING = '''"""A classifier that needs only Python's standard library. {origin}.

`predict(row)` gives a row's class, and `predict_proba(row)` the probability of each class.
A row is a dict that holds each of COLUMNS. None or NaN stands for a missing value.
{notice}"""'''

_PREDICT_LIKELIEST = '''def predict(row):
    """The likeliest class; of equally likely ones, the first in CLASSES."""
    proba = predict_proba(row)
    return max(proba, key=proba.get)'''

_PREDICT_BY_THRESHOLD = '''def predict(row):
    """POSITIVE where its probability reaches THRESHOLD, else the likeliest other class."""
    proba = predict_proba(row)
    if proba.pop(POSITIVE) >= THRESHOLD:
        return POSITIVE
    return max(proba, key=proba.get)'''

_PREDICT_PROBA = '''def predict_proba(row):
    """A dict that gives each of CLASSES its probability."""
    return dict(zip(CLASSES, probabilities(features(row))))'''


def to_python(model: Model) -> str:
    features = Features(model)
    constants = _constants(model, features)
    blocks = [
        _PREDICT_BY_THRESHOLD if "THRESHOLD" in constants else _PREDICT_LIKELIEST,
        _PREDICT_PROBA,
        features.source(),
        *scorer_source(model, features),
    ]
    needed = helpers_for("\n".join(blocks))
    imports = [text for text in needed if text.startswith("import ")]
    notice = model.scorer.notice and f"\n{model.scorer.notice}\n"
    assignments = [prefixed(f"{name} = ", literal(value)) for name, value in constants.items()]
    head = [
        _DOCSTRING.format(origin=origin(), notice=notice),
        "\n".join(imports),
        "\n".join(line for assignment in assignments for line in lines(assignment)),
    ]
    helpers = _spaced([text for text in needed if text not in imports])
    return "\n\n\n".join(["\n\n".join(filter(None, head)), *blocks, *helpers]) + "\n"


def _constants(model: Model, features: Features) -> dict[str, object]:
    labels, point = plain_labels(model), model.operating_point
    constants: dict[str, object] = {
        "CLASSES": labels,
        "COLUMNS": [model.schema.names[column] for column in model.needed_columns()],
    }
    if levels := features.levels():
        constants["LEVELS"] = levels
    if point is not None and point.threshold is not None:
        constants |= {"POSITIVE": labels[point.positive], "THRESHOLD": float(point.threshold)}
    return constants


def _spaced(helpers: list[str]) -> list[str]:
    """A block for each function, and one for the run of one-line operations."""
    blocks: list[str] = []
    for is_function, run in groupby(helpers, lambda text: text.startswith("def ")):
        texts = list(run)
        blocks += texts if is_function else ["\n".join(texts)]
    return blocks
