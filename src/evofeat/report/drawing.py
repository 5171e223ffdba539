"""The look of the charts, and their way into the page as inline SVG."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
from markupsafe import Markup, escape
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from evofeat.escaping import printable

Arguments = ParamSpec("Arguments")

INK, GREY, FAINT, ACCENT = "#1f2933", "#66707c", "#dde1e6", "#1d4f91"
WARM = "#c2410c"
HALF_WIDTH, FULL_WIDTH = 4.7, 9.6

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "figure.constrained_layout.use": True,
    **dict.fromkeys(["figure.facecolor", "figure.edgecolor", "axes.facecolor"], "none"),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab1ba",
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "axes.titlesize": 9.5,
    "grid.color": "#edeff2",
    "legend.frameon": False,
    "legend.fontsize": 9,
    **dict.fromkeys(["xtick.color", "ytick.color"], "#aab1ba"),
    **dict.fromkeys(["xtick.labelcolor", "ytick.labelcolor"], "#48525e"),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 9),
}
_TAG = re.compile(r"<[^>]+>")
_NEEDLESS = re.compile(r""" id="[\w.]+_\d+"| xmlns(?::\w+)?="[^"]*"|font-family: [^;"]*;?""")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+")


def chart(description: str) -> Callable[[Callable[Arguments, Figure]], Callable[Arguments, Markup]]:
    """Makes a function that draws a figure give its SVG, whatever the user's own style is."""

    def decorate(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
        @wraps(draw)
        def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
            with mpl.rc_context(), warnings.catch_warnings():
                mpl.rcdefaults()
                mpl.rcParams.update({**_STYLE, "svg.hashsalt": description})
                # The browser sets the text, in fonts that may well have the glyph.
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
                return _svg(draw(*args, **kwargs), description)

        return drawn

    return decorate


def _svg(figure: Figure, description: str) -> Markup:
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    # `savefig` would draw it twice.
    FigureCanvasSVG(figure).print_svg(buffer, metadata=no_metadata)
    text = buffer.getvalue()
    text = re.sub(r">\s+<", "><", text[text.index("<svg") :])
    text = _TAG.sub(_shortened, text)
    return Markup(text.replace("<svg", f'<svg role="img" aria-label="{escape(description)}"', 1))


def _shortened(tag: re.Match[str]) -> str:
    return " ".join(_LONG_DECIMAL.sub(r"\1", _NEEDLESS.sub("", tag[0])).split())


def short(text: str, most: int = 30) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
