"""How every figure looks, and how it is saved."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from evogym_search.text import printable, shortened

# Okabe and Ito's, which colour-blind readers can tell apart, with brown for their pale yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a user's text is a dollar
    "svg.fonttype": "none",  # text stays editable, in any script
    "svg.hashsalt": "evogym-search",  # the same data give the same file
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Make and save a figure within this. It sets aside the user's matplotlibrc."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(shortened(printable(text), 6 * width), width, break_on_hyphens=False)


def as_svg(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", bbox_inches="tight", metadata={"Date": None})
    return stream.getvalue()
