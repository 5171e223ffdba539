"""A model as `fit` and `show` print it."""

import shlex
from pathlib import Path

from evofeat.escaping import printable
from evofeat.export.documents.lines import aligned
from evofeat.export.documents.text import describe
from evofeat.model.characteristics import NOT_RECORDED, NOTE, training_table
from evofeat.model.model import Model
from evofeat.outcomes.links import task_of

_MOST_LINES_OF_A_MODEL = 40


def model_text(model: Model) -> str:
    subject = "Model" if model.target is None else f"Model of {printable(model.target)}"
    count = model.count_numbers()
    size = f"size {model.solution.size}, {count} fitted number{'s' * (count != 1)}"
    return f"{subject} ({_task_text(model)}method {model.method}, {size})\n\n{describe(model)}"


def _task_text(model: Model) -> str:
    task = task_of(model.link)
    loss = getattr(model.link, "family", "").replace("_error", "-error")
    return "" if task == "classes" else f"{task}{f', {loss} loss' * bool(loss)}, "


def characteristics_text(model: Model) -> str:
    if not (rows := training_table(model)):
        return NOT_RECORDED
    return "\n".join([*aligned(rows, "<<" + ">" * (len(rows[0]) - 2)), "", NOTE])


def abridged_model_text(model: Model, path: Path) -> str:
    lines = model_text(model).split("\n")
    if len(lines) <= _MOST_LINES_OF_A_MODEL:
        return "\n".join(lines)
    shown = lines[: _MOST_LINES_OF_A_MODEL - 10]
    rest = f"... and {len(lines) - len(shown)} more lines: evofeat show {shlex.quote(str(path))}"
    return "\n".join([*shown, printable(rest)])
