"""The functions that a user of the exported module calls: they apply the link."""

from typing import NamedTuple

from evofeat.export.names import plain_labels
from evofeat.model.model import Model
from evofeat.outcomes.links import Hazards, Identity, Log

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

_PREDICT_MEAN = '''def predict(row):
    """The expected value."""
    return {}'''

_PREDICT_SURVIVAL = '''def predict(row):
    """The risk score: the log of the row's hazard over the baseline hazard."""
    return scores(features(row))[0]


def predict_survival(row):
    """A dict that gives each horizon the probability of no event by then."""
    ratio = exponential(predict(row))
    return {time: math.exp(-hazard * ratio) for time, hazard in CUMULATIVE_HAZARD.items()}'''

_SCORE = "scores(features(row))[0]"


class Interface(NamedTuple):
    usage: str
    constants: dict[str, object]
    functions: list[str]


def interface(model: Model) -> Interface:
    usage = "`predict(row)` gives a row's expected value."
    match link := model.link:
        case None:
            return _of_classes(model)
        case Identity():
            return Interface(usage, {}, [_PREDICT_MEAN.format(_SCORE)])
        case Log(exposure=None):
            return Interface(usage, {}, [_PREDICT_MEAN.format(f"exponential({_SCORE})")])
        case Log():
            mean = f"exponential({_SCORE}) * read_exposure(row, EXPOSURE)"
            return Interface(usage, {"EXPOSURE": link.exposure}, [_PREDICT_MEAN.format(mean)])
        case Hazards():
            usage = "`predict(row)` gives a risk score, and `predict_survival(row)` the survival."
            baseline = dict(model.scale.hazards)
            return Interface(usage, {"CUMULATIVE_HAZARD": baseline}, [_PREDICT_SURVIVAL])


def _of_classes(model: Model) -> Interface:
    usage = "`predict(row)` gives a row's class, and `predict_proba(row)` each class's probability."
    labels, point = plain_labels(model), model.operating_point
    if point is None or point.threshold is None:
        return Interface(usage, {"CLASSES": labels}, [_PREDICT_LIKELIEST, _PREDICT_PROBA])
    threshold = {"POSITIVE": labels[point.positive], "THRESHOLD": float(point.threshold)}
    return Interface(
        usage, {"CLASSES": labels, **threshold}, [_PREDICT_BY_THRESHOLD, _PREDICT_PROBA]
    )
