"""`evofeat show`."""

from evofeat.cli.importing import importing
from evofeat.cli.options import ModelPath


def show(model: ModelPath) -> None:
    """Print a saved model as text that a person can apply by hand."""
    with importing():
        from evofeat.cli.model_text import characteristics_text, model_text
        from evofeat.export.documents.text_effects import summary_text
        from evofeat.model.file import load_model
        from evofeat.model.wording import view_of

    fitted = load_model(model)[0]
    sections = [model_text(fitted), summary_text(view_of(fitted)), characteristics_text(fitted)]
    print("\n\n".join(filter(None, sections)))
