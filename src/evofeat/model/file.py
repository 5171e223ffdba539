"""The model file: versioned JSON that holds no code."""

import re
from typing import Any

import msgspec
import numpy as np

from evofeat import __version__
from evofeat.errors import EvofeatError
from evofeat.formula.parsing import parse
from evofeat.limits import MAX_MODEL_BYTES
from evofeat.model.model import Model, OperatingPoint, Solution, vocabulary_of
from evofeat.model.population import Population, Recalibration
from evofeat.model.scorers.additive import Additive
from evofeat.model.scorers.base import require
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.equation import Equation
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Tree
from evofeat.outcomes.links import Link
from evofeat.storage import PathLike, read_bytes, write_atomically
from evofeat.table.schema import Schema

FORMAT = "evofeat-model"
VERSION = 2
_INDENTED_UP_TO_BYTES = 2**20
_LABEL_TYPE = re.compile(r"bool|str|object|(u?int|float)\d+|(datetime|timedelta)64\[\w+\]")
_FAULTS = (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError)


class _Stamp(msgspec.Struct):
    format: str = ""
    version: int = 0


class _File(msgspec.Struct, kw_only=True, omit_defaults=True):
    format: str
    version: int
    written_by: str
    notice: str = ""
    method: str
    settings: dict[str, Any]
    target: str | None
    classes: list[bool | int | float | str]
    class_type: str
    operating_point: OperatingPoint | None = None
    link: Link | None = None
    features: list[str]
    fills: dict[str, float]
    ranges: dict[str, tuple[float, float]]
    learner: Additive | Equation | Tree | Linear | Bayes | Knn
    schema: Schema
    recalibration: Recalibration | None = None
    population: Population | None = None


def save_model(model: Model, settings: dict[str, Any], path: PathLike) -> None:
    write_atomically(path, model_bytes(model, settings))


def model_bytes(model: Model, settings: dict[str, Any]) -> bytes:
    """`settings` are the estimator's parameters, as JSON values."""
    content = msgspec.json.encode(_to_file(model, settings), enc_hook=_plain_number)
    if len(content) <= _INDENTED_UP_TO_BYTES:
        content = msgspec.json.format(content, indent=1)
    if len(content) >= MAX_MODEL_BYTES:
        raise EvofeatError(
            f"The model takes more than the {MAX_MODEL_BYTES >> 20} MB that a model file may "
            "hold. Fit it on fewer rows, or with another learner."
        )
    return content + b"\n"


def load_model(path: PathLike) -> tuple[Model, dict[str, Any]]:
    """The model, and the settings that were saved with it."""
    content = read_bytes(path, "model file", MAX_MODEL_BYTES).removeprefix(b"\xef\xbb\xbf")
    _check_header(content, path)
    try:
        file = msgspec.json.decode(content, type=_File)
        return _from_file(file), file.settings
    except _FAULTS as error:
        raise _damaged(path, error) from error


def _check_header(content: bytes, path: PathLike) -> None:
    """Reads no other key, since a later version may give any of them another form."""
    try:
        header = msgspec.json.decode(content, type=_Stamp)
    except _FAULTS as error:
        is_ours = FORMAT.encode() in content[:200]
        raise (_damaged(path, error) if is_ours else _foreign(path)) from error
    if header.format != FORMAT:
        raise _foreign(path)
    if header.version > VERSION:
        raise EvofeatError(
            f"{path} has format version {header.version}, but evofeat {__version__} reads only "
            f"up to version {VERSION}. Upgrade evofeat."
        )


def _foreign(path: PathLike) -> EvofeatError:
    return EvofeatError(f"{path} is not an evofeat model. Name a model.json that evofeat saved.")


def _damaged(path: PathLike, cause: Exception) -> EvofeatError:
    reason = str(cause).rstrip(".")
    return EvofeatError(f"The model file {path} is damaged: {reason}. Restore it, or fit again.")


def _to_file(model: Model, settings: dict[str, Any]) -> _File:
    model.scorer.check_target("file")
    names = model.schema.names
    return _File(
        format=FORMAT,
        version=VERSION,
        written_by=f"evofeat {__version__}",
        notice=model.scorer.notice,
        method=model.method,
        settings=settings,
        target=model.target,
        classes=_plain_labels(model.classes),
        class_type="str" if model.classes.dtype.kind in "UT" else model.classes.dtype.name,
        operating_point=model.operating_point,
        link=model.link,
        features=[model.text(feature) for feature in range(len(model.features))],
        fills={names[column]: value for column, value in sorted(model.solution.fills.items())},
        ranges={names[column]: bounds for column, bounds in model.ranges.items()},
        learner=model.scorer,  # type: ignore[arg-type]
        schema=model.schema,
        recalibration=model.recalibration,
        population=model.population,
    )


def _plain_labels(classes: np.ndarray) -> list[Any]:
    labels = (classes.view(np.int64) if classes.dtype.kind in "mM" else classes).tolist()
    for label in labels:
        if not isinstance(label, bool | int | float | str):
            raise EvofeatError(
                f"The class {label!r} cannot be saved as JSON. Fit with text or numbers as labels."
            )
    return labels


def _plain_number(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"a model file cannot hold a {type(value).__name__}")


def _from_file(file: _File) -> Model:
    require(file.version >= 1, "its version is not valid")
    require(file.method.isprintable(), "its method is not valid")
    if file.link is None:
        require(len(set(file.classes)) == len(file.classes) >= 2, "its classes are not valid")
    else:
        require(file.learner.is_sum and not file.classes, "its link does not suit its learner")
    require(_LABEL_TYPE.fullmatch(file.class_type), "the type of its classes is unknown")
    if point := file.operating_point:
        require(0 <= point.positive < len(file.classes), "its positive class is unknown")
        require(0 <= (point.threshold or 0) <= 1, "its threshold is not a probability")
    vocabulary = vocabulary_of(file.schema)
    features = tuple(parse(text, vocabulary) for text in file.features)
    solution = Solution(features, file.learner, _by_position(file.fills, file.schema))
    _check_scorer(solution, file)
    classes = np.array(file.classes, dtype=file.class_type)
    require(_plain_labels(classes) == file.classes, "its classes do not match their type")
    ranges = _by_position(file.ranges, file.schema)
    further = file.target, point, file.link, file.population, file.recalibration
    model = Model(file.method, file.schema, classes, solution, ranges, *further)
    if file.population:
        file.population.check(file.schema.n_levels.tolist(), len(classes))
        file.population.check_use(model.needed_columns(), model.used_formulas())
    return model


def _check_scorer(solution: Solution, file: _File) -> None:
    n_levels = file.schema.n_levels.tolist()
    levels = [n_levels[formula.index] if formula.is_column else 0 for formula in solution.features]
    solution.scorer.check(levels, len(file.classes))
    solution.scorer.check_formulas(solution.features, solution.fills, n_levels)


def _by_position(by_name: dict[str, Any], schema: Schema) -> dict[int, Any]:
    numeric = {c.name: position for position, c in enumerate(schema.columns) if c.levels is None}
    require(by_name.keys() <= numeric.keys(), "a fill or a range names an unknown column")
    return {numeric[name]: value for name, value in by_name.items()}
