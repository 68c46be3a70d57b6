"""One picture, from points, colours and a shot."""

import math

import numpy as np
from PIL import Image, ImageDraw

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import CELL_SIZE
from evogym_physics.render import colors
from evogym_physics.render.camera import Shot
from evogym_physics.render.config import RenderConfig

CLOSEST_LINES = 4  # pixels; lines and bands that would be denser are left out
FULL_EDGE_CELL = 10  # pixels; edges thin out with cells smaller than this, or they would hide them
FARTHEST_PIXEL = 1e6  # Pillow computes in 32-bit integers

_Lines = list[list[int]]  # of [which multiple of the spacing, at which pixel]


class _Canvas:
    """A supersampled image, and the map from the world onto it."""

    def __init__(self, shot: Shot, config: RenderConfig) -> None:
        self.supersample = config.supersample
        self.width, self.height = config.width * self.supersample, config.height * self.supersample
        self.image = Image.new("RGB", (self.width, self.height), colors.SKY_BANDS[0])
        self.pen = ImageDraw.Draw(self.image)
        self.scale = self.width / shot.width
        self.left = shot.centre[0] - shot.width / 2
        self.top = shot.centre[1] + self.height / self.scale / 2

    def pixels(self, points: np.ndarray) -> np.ndarray:
        exact = (points - (self.left, self.top)) * (self.scale, -self.scale)
        # Nudged off ties, which lattice points hit all the time, and would round unevenly.
        return np.floor(np.clip(exact, -FARTHEST_PIXEL, FARTHEST_PIXEL) + 0.51).astype(int)

    def lattice(self, spacing: float) -> tuple[_Lines, _Lines]:
        """The multiples of `spacing` across the view, left to right, and top to bottom."""
        gap = spacing * self.scale
        if gap < CLOSEST_LINES * self.supersample:
            return [], []
        across = math.floor(self.left / spacing) + np.arange(int(self.width / gap) + 2)
        down = math.ceil(self.top / spacing) - np.arange(int(self.height / gap) + 2)
        columns = self.pixels(across[:, None] * np.array([spacing, 0]))[:, 0]
        rows = self.pixels(down[:, None] * np.array([0, spacing]))[:, 1]
        return np.c_[across, columns].tolist(), np.c_[down, rows].tolist()


def _draw_grid(canvas: _Canvas, spacing: float, color: tuple[int, int, int]) -> None:
    columns, rows = canvas.lattice(spacing)
    for _, column in columns:
        canvas.pen.line((column, 0, column, canvas.height), color, canvas.supersample)
    for _, row in rows:
        canvas.pen.line((0, row, canvas.width, row), color, canvas.supersample)


def _draw_sky(canvas: _Canvas) -> None:
    """In bands, so that a rise or a fall shows with nothing else in view."""
    band = round(colors.SKY_BAND_HEIGHT * canvas.scale)
    for multiple, row in canvas.lattice(colors.SKY_BAND_HEIGHT)[1]:
        if multiple % 2 == 0:
            canvas.pen.rectangle((0, row, canvas.width, row + band), colors.SKY_BANDS[1])


def _draw_floor(canvas: _Canvas) -> None:
    """The solid plane y = 0, in bands, so that motion over it shows."""
    row = int(canvas.pixels(np.zeros(2))[1])
    if row >= canvas.height:
        return
    top = max(row, 0)
    canvas.pen.rectangle((0, top, canvas.width, canvas.height), colors.FLOOR_BANDS[0])
    band = round(colors.BAND_WIDTH * canvas.scale)
    for multiple, column in canvas.lattice(colors.BAND_WIDTH)[0]:
        if multiple % 2:
            canvas.pen.rectangle((column, top, column + band, canvas.height), colors.FLOOR_BANDS[1])
    canvas.pen.line((0, row, canvas.width, row), colors.FIXED_BANDS[1], canvas.supersample)


def _draw_cells(
    canvas: _Canvas, corners: np.ndarray, fills: np.ndarray, is_surface: np.ndarray, edge: int
) -> None:
    """Corners are (n, 4, 2) pixels. `edge` is the outline's width, or 0 for none."""
    for polygon, fill in zip(corners.reshape(-1, 8).tolist(), fills.tolist(), strict=True):
        canvas.pen.polygon(polygon, tuple(fill))
    if edge == 0:
        return
    sides = np.concatenate([corners, np.roll(corners, -1, axis=1)], axis=-1)
    # Pillow sets a wide line off to one side of its direction, so all must run the same way.
    runs_back = (sides[..., 2:] - sides[..., :2]).sum(axis=-1) < 0
    sides[runs_back] = np.roll(sides[runs_back], 2, axis=-1)
    if edge >= 2 or canvas.supersample == 1:
        seams = (fills[np.nonzero(~is_surface)[0]] * colors.SEAM_SHADE).astype(int)
        for side, color in zip(sides[~is_surface].tolist(), seams.tolist(), strict=True):
            canvas.pen.line(side, tuple(color), max(edge // 2, 1))
    for side in sides[is_surface].tolist():
        canvas.pen.line(side, colors.OUTLINE, edge)


def draw(
    points: np.ndarray, info: RenderInfo, fills: np.ndarray, shot: Shot, config: RenderConfig
) -> Image.Image:
    """`points` are the moving ones and then the static ones; `fills` is (K, 3)."""
    canvas = _Canvas(shot, config)
    _draw_sky(canvas)
    if config.show_grid:
        if config.show_minor_grid:
            _draw_grid(canvas, CELL_SIZE, colors.MINOR_GRID)
        _draw_grid(canvas, CELL_SIZE * config.grid_major_every, colors.MAJOR_GRID)
    _draw_floor(canvas)

    thinning = min(1, CELL_SIZE * canvas.scale / config.supersample / FULL_EDGE_CELL) ** 2
    edge = max(round(config.edge_width_px * config.supersample * thinning), 1)
    cells = np.flatnonzero(info.cell_mask)
    corners = canvas.pixels(points[info.cell_vertices[cells]])
    far_corner = canvas.width + edge, canvas.height + edge
    in_view = ((corners.max(axis=1) >= -edge) & (corners.min(axis=1) <= far_corner)).all(axis=1)
    # The robot goes on top, so that it shows even when it sinks into something.
    for layer in (in_view & ~info.cell_is_robot[cells], in_view & info.cell_is_robot[cells]):
        is_surface = info.surface_edge_mask[cells[layer]]
        width = edge if config.show_edges else 0
        _draw_cells(canvas, corners[layer], fills[cells[layer]], is_surface, width)
    return canvas.image.reduce(config.supersample)
