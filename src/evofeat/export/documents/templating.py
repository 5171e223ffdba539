"""The Jinja environment of the model view and the report."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evofeat.escaping import printable
from evofeat.export.documents.palette import class_colour

_BLANK_RUN = re.compile(r"\s*\n\s*")
_LINE_BREAK = re.compile(r" |(?<=[^\W\d]-)")


def render(name: str, packages: tuple[str, ...], **values: Any) -> str:
    """Fills a template from the packages' `templates` folders, escaping all that it inserts."""
    return _BLANK_RUN.sub("\n", _environment(packages).get_template(name).render(values)).lstrip()


@cache
def _environment(packages: tuple[str, ...]) -> Environment:
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
    )
    jinja.filters["colour"] = class_colour
    jinja.filters["rows"] = _count_text
    jinja.filters["percent"] = _percent_text
    jinja.filters["longest_word"] = longest_word
    return jinja


def longest_word(texts: Iterable[str]) -> int:
    """How many letters a box must have room for, since a browser wraps only between words."""
    return max(len(word) for text in texts for word in _LINE_BREAK.split(printable(text)))


def _percent_text(share: float) -> str:
    """A whole number, but never 0 for some or 100 for not quite all."""
    text = f"{100 * share:.0f}"
    return "<1" if text == "0" and share else ">99" if text == "100" and share < 1 - 1e-9 else text


def _count_text(count: float) -> str:
    """A number of rows, which weights can make fractional."""
    return f"{count:,.0f}" if count >= 100 or count == round(count) else f"{count:.3g}"


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
