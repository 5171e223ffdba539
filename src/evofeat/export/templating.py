"""The Jinja environment of the model view and the report."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evofeat.export.palette import class_colour
from evofeat.model.wording import printable


@cache
def environment(*packages: str) -> Environment:
    """Finds templates in the packages' `templates` folders, and escapes all that it inserts."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters["colour"] = class_colour
    jinja.filters["rows"] = count_text
    return jinja


def count_text(count: float) -> str:
    """A number of rows, which weights can make fractional."""
    return f"{count:,.0f}" if count >= 100 or count == round(count) else f"{count:.3g}"


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
