"""Results as text for a terminal."""

from evofeat.model.describe import describe
from evofeat.model.model import Model
from evofeat.model.wording import printable


def model_text(model: Model) -> str:
    subject = "Model" if model.target is None else f"Model of {printable(model.target)}"
    size = f"size {model.solution.size}, {model.count_numbers()} fitted numbers"
    return f"{subject} (method {model.method}, {size})\n\n{describe(model)}"
