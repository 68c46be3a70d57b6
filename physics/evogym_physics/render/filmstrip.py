"""Evenly spaced frames of an episode side by side, as a drawing that prints at any size."""

import io
import math

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import CELL_SIZE
from evogym_physics.render import camera, colors
from evogym_physics.render.config import RenderConfig
from evogym_physics.render.frames import all_points, cell_fills

_WIDTH, _WIDEST_FRAME = 7.0, 3.35  # inches: two columns of a journal, and one
_GAP, _CAPTION = 0.04, 0.3  # inches
_LEVEL = 1.4  # how much higher a view may get, so that the camera need not rise
_MOST_IN_A_ROW = 8
_STYLE = {"font.size": 8, "pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "filmstrip"}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def _frame(axes: Axes, points: np.ndarray, info: RenderInfo, config: RenderConfig) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    axes.axhspan(min(bottom, 0), 0, color=np.divide(colors.FLOOR_BANDS[0], 255), linewidth=0)
    corners, fills = points[info.cell_vertices], cell_fills(points, info, config, None) / 255
    in_view = (corners.max(axis=1) >= (left, bottom)) & (corners.min(axis=1) <= (right, top))
    cell_points = 72 * axes.bbox.width / axes.figure.dpi * CELL_SIZE / (right - left)
    outline = min(0.6, cell_points / 8) * config.show_edges
    for is_robot in False, True:
        cells = info.cell_mask & in_view.all(axis=1) & (info.cell_is_robot == is_robot)
        seams = fills[cells] * colors.SEAM_SHADE
        look = {"facecolors": fills[cells], "edgecolors": seams, "linewidths": outline / 2}
        axes.add_collection(PolyCollection(corners[cells], **look))
        sides = np.stack([corners[cells], np.roll(corners[cells], -1, axis=1)], axis=2)
        look = {
            "colors": [np.divide(colors.OUTLINE, 255)],
            "linewidths": outline,
            "capstyle": "round",
        }
        axes.add_collection(LineCollection(sides[info.surface_edge_mask[cells]], **look))


def _views(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower left corner of each, and their one size. On level ground they keep one height."""
    size = np.maximum((boxes[:, 1] - boxes[:, 0]).max(axis=0), CELL_SIZE)
    bottoms, rise = boxes[:, 0, 1], np.ptp(boxes[..., 1])
    if rise <= _LEVEL * size[1]:
        bottoms, size[1] = np.full(len(boxes), bottoms.min()), max(rise, CELL_SIZE)
    size = np.maximum(size, size[::-1] * (0.8, 0.25))  # neither a tower nor a sliver
    return np.column_stack([boxes[..., 0].mean(axis=1) - size[0] / 2, bottoms]), size


def filmstrip(
    positions: np.ndarray, count: int, info: RenderInfo, config: RenderConfig, file_format: str
) -> bytes:
    """The first and the last step are among the frames, which all have one scale."""
    steps = np.unique(np.linspace(len(positions) - 1, 0, min(count, len(positions))).round())
    frames = {int(step): all_points(positions[int(step)], info) for step in steps}
    boxes = np.array([camera.subject_box(points, info, config) for points in frames.values()])
    corners, size = _views(boxes)

    rows = math.ceil(len(frames) / _MOST_IN_A_ROW)
    columns = math.ceil(len(frames) / rows)
    width = min(_WIDEST_FRAME, _WIDTH / columns) - _GAP
    height, caption = width * size[1] / size[0], _CAPTION * (len(positions) > 1)
    whole = np.array([columns * (width + _GAP), rows * (height + caption + _GAP)])
    stream = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=tuple(whole))
        for place, ((step, points), low) in enumerate(zip(frames.items(), corners, strict=True)):
            row, column = divmod(place, columns)
            corner = column * (width + _GAP), (rows - 1 - row) * (height + caption + _GAP) + caption
            axes = figure.add_axes(
                (*(np.add(corner, _GAP / 2) / whole), *((width, height) / whole))
            )
            high = low + size
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[])
            axes.spines[:].set(linewidth=0.4, color="#999999")
            if caption:
                x = points[
                    info.robot_point_indices if len(info.robot_point_indices) else ..., 0
                ].mean()
                axes.set_xlabel(f"step {step}\nx = {x:.2f}".replace("-", "−"), labelpad=2)
            _frame(axes, points, info, config)
        figure.savefig(stream, format=file_format, dpi=300, metadata=_UNDATED[file_format])
    return stream.getvalue()
