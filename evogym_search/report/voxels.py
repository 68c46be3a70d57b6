"""Drawing bodies, in the colours of the GIFs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

import evogym_physics as ep
from evogym_search.report.plots import UNDER_A_LABEL, Legend
from evogym_search.text import BODY_EXAMPLE, body_grid, is_body  # noqa: F401  released from here

NAMES = {
    ep.RIGID: "rigid",
    ep.SOFT: "soft",
    ep.H_ACT: "horizontal actuator",
    ep.V_ACT: "vertical actuator",
    ep.FIXED: "fixed",
    ep.CONTRACTILE: "contractile",
}
COLOURS = {ep.EMPTY: (255, 255, 255)} | ep.VOXEL_COLORS

# Actuators are alike in grey, so a stroke shows the way in which each works.
_STROKES = {ep.H_ACT: "_", ep.V_ACT: "|", ep.CONTRACTILE: "+"}
_STROKE_ENDS = {
    "_+": np.array([[0.22, 0.5], [0.78, 0.5]]),
    "|+": np.array([[0.5, 0.22], [0.5, 0.78]]),
}
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
_INK = "#181a20"


def draw_bodies(
    axes: Axes, bodies: Sequence[np.ndarray], centres: Any, voxel: Any, line: float = 0.25
) -> None:
    """`centres` are (N, 2), and `voxel` is a side or two sides, in the axes' data coordinates."""
    cells, codes = [], []
    for body, centre in zip(bodies, centres, strict=True):
        rows, columns = np.nonzero(body)
        places = np.column_stack([columns - body.shape[1] / 2, body.shape[0] / 2 - 1 - rows])
        cells.append(centre + places * voxel)
        codes.append(body[rows, columns])
    corners, kinds = np.concatenate(cells)[:, None], np.concatenate(codes)
    for code in np.unique(kinds):
        squares = Path.make_compound_path_from_polys(corners[kinds == code] + _SQUARE[:4] * voxel)
        look = {"facecolor": np.divide(COLOURS[code], 255), "edgecolor": _INK, "linewidth": line}
        axes.add_artist(PathPatch(squares, zorder=3, clip_on=False, **look))
    for marks, ends in _STROKE_ENDS.items():
        has_it = np.isin(kinds, [code for code, mark in _STROKES.items() if mark in marks])
        path = Path((corners[has_it] + ends * voxel).reshape(-1, 2), [1, 2] * has_it.sum() or None)
        look = {"fill": False, "edgecolor": _INK, "linewidth": 1.4 * line}
        axes.add_artist(PathPatch(path, zorder=4, clip_on=False, **look))


class VoxelKey:
    """The legend of a figure with these bodies."""

    def __init__(self, bodies: Iterable[np.ndarray], width: float, title: str = "") -> None:
        self._codes = sorted({int(code) for body in bodies for code in np.unique(body)} - {0})
        texts = [NAMES[code].removesuffix(" actuator") for code in self._codes]
        self._legend = Legend(texts, width, title, columns=4 if width > 3 else 2)
        self.height = self._legend.height

    def draw(self, axes: Axes, drop: float = UNDER_A_LABEL) -> None:
        def handle(code: int) -> tuple[Line2D, Line2D]:
            look: dict[str, Any] = {
                "linestyle": "",
                "markeredgecolor": _INK,
                "markeredgewidth": 0.5,
            }
            fill = tuple(np.divide(COLOURS[code], 255))
            square = Line2D([], [], marker="s", markersize=6, markerfacecolor=fill, **look)
            return square, Line2D([], [], marker=_STROKES.get(code, ""), markersize=3.4, **look)

        self._legend.draw(axes, list(map(handle, self._codes)), drop, handlelength=0.8)
