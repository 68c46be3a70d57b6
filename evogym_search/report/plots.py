"""What all figures share: their data beside their drawing, their size, and their legends."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from evogym_search.files.figure_style import COLOURS, as_svg, figure_style, wrapped
from evogym_search.report.grouping import Group

COLUMN = 85 / 25.4  # inches: fits one column of most journals
LINE = 0.15  # inches, of a line of a legend
UNDER_A_LABEL = 0.42  # inches, from the axes
_CHARACTER = 0.062  # inches, on average
_HANDLE = 6  # characters, that a legend's line and gaps take
_MARKERS = "os^DvPX*<>p"  # which tell the groups apart in grey; coprime to the colours


class Plot(NamedTuple):
    rows: list[dict[str, Any]]  # its data
    draw: Callable[[Axes], None]
    size: tuple[float, float]  # inches

    def figure(self) -> Figure:
        """Call it within `figure_style`."""
        figure = Figure(figsize=self.size, layout="constrained")
        self.draw(figure.subplots())
        return figure

    def svg(self) -> bytes:
        with figure_style():
            return as_svg(self.figure())


class Looks:
    """A group has one name, colour and marker in every figure of a report."""

    def __init__(self, groups: Iterable[Group], order: Sequence[str] = ()) -> None:
        by_label = {group.label: group for group in groups}
        self._places = {label: place for place, label in enumerate(order or by_label)}
        keys = {tuple(group.varied) for group in by_label.values()}
        is_simple = len(keys) == 1 and len(key := keys.pop()) == 1
        self.heading = key[0] if is_simple else ""  # the one setting that varies

    def name(self, group: Group) -> str:
        return group.varied[self.heading] if self.heading else group.label

    def style(self, group: Group) -> dict[str, Any]:
        place = self._places[group.label]
        colour, marker = COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)]
        fill = "white" if place % 3 == 1 else colour
        return {"color": colour, "marker": marker, "markersize": 4, "markerfacecolor": fill}


def characters(width: float) -> int:
    """About as many as fit in so many inches."""
    return max(8, int(width / _CHARACTER))


def evenly(items: Sequence[Any] | np.ndarray, count: int) -> list[Any]:
    """At most `count`, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(len(items), count))
    return [items[place] for place in places.round().astype(int)]


class Legend:
    """Below the axes, where it hides nothing. Its height is known before it is drawn."""

    def __init__(
        self, texts: Sequence[str], width: float, title: str = "", columns: int = 0
    ) -> None:
        room = characters(width - 0.5)
        # Matplotlib would skip a label that starts with an underscore.
        self._texts = [
            wrapped("\u200b" * (text[:1] == "_") + text, room - _HANDLE) for text in texts
        ]
        lengths = np.array([len(text) + _HANDLE for text in texts])
        self._columns = columns or max(
            count
            for count in range(1, len(texts) + 1)
            if count == 1 or sum(map(max, np.array_split(lengths, count))) <= room
        )
        self._title = wrapped(title, room)
        lines = sum(text.count("\n") + 1 for text in self._texts)
        self.height = LINE * (math.ceil(lines / self._columns) + len(self._title.splitlines()))

    def draw(
        self, axes: Axes, handles: Sequence[Any], drop: float = UNDER_A_LABEL, **look: Any
    ) -> None:
        below = axes.transAxes + ScaledTranslation(0, -drop, axes.figure.dpi_scale_trans)
        axes.legend(
            handles,
            self._texts,
            title=self._title or None,
            ncols=self._columns,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            **look,
        )
