"""`evofeat show`."""

from evofeat.cli.options import ModelPath


def show(model: ModelPath) -> None:
    """Print a saved model as text that a person can apply by hand."""
    from evofeat.cli.model_text import model_text
    from evofeat.model.file import load_model

    print(model_text(load_model(model)[0]))
