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
# The first three differ most in grey.
COLOURS = ("#0072b2", "#e69f00", "#222222", "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "#8c6d31")

_STYLE: dict[str, Any] = {
    "font.size": 8,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.2,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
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
    figure.savefig(stream, format="svg", metadata={"Date": None})
    return stream.getvalue()


def as_pdf(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="pdf", metadata={"CreationDate": None})
    return stream.getvalue()
