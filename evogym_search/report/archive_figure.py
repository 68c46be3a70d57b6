"""The archive as a map: each cell's body, on a tile whose colour is its fitness."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from evogym_search.files.elites import Archive, Descriptor
from evogym_search.files.figure_style import as_svg, figure_style, wrapped
from evogym_search.report.voxels import COLOURS, body_grid

_PALETTE = np.array([COLOURS[code] for code in range(len(COLOURS))], np.uint8)
_VACANT = (244, 245, 247)
_FRAME = 2  # voxels around a body: one of white inside one of the fitness colour
_MOST_PIXELS = 2048  # along a side; a map that would need more shows colours alone
_THINNEST = 0.2  # inches, of a map
_TICK_GAP = 0.45  # inches, at least


def _tile(body: np.ndarray, side: int, colour: np.ndarray) -> np.ndarray:
    tile = np.full((side, side, 3), colour)
    tile[1:-1, 1:-1] = _PALETTE[0]
    top, left = ((side - size) // 2 for size in body.shape)
    tile[top : top + body.shape[0], left : left + body.shape[1]] = _PALETTE[body]
    return tile


def mosaic(archive: Archive, colours: np.ndarray) -> tuple[np.ndarray, int]:
    """An RGB image with a pixel to a voxel and bin 0 at the lower left, and the side of a tile."""
    across = archive.mapped[0].bins
    upward = archive.mapped[1].bins if len(archive.mapped) > 1 else np.zeros_like(across)
    rows, columns = upward.max() + 1, across.max() + 1
    bodies = [body_grid(body) for body in archive.bodies]
    side = max(max(body.shape) for body in bodies) + 2 * _FRAME
    if side * max(rows, columns) > _MOST_PIXELS:
        side = 1
    image = np.full((rows, side, columns, side, 3), _VACANT, np.uint8)
    for row, column, body, colour in zip(upward, across, bodies, colours, strict=True):
        image[rows - 1 - row, :, column] = _tile(body, side, colour) if side > 1 else colour
    return image.reshape(rows * side, columns * side, 3), side


def _label(axis: Axis, descriptor: Descriptor, spacing: float) -> None:
    """The file does not hold the bins' edges, so a bin is marked with its occupants' mean."""
    bins: list[int] = []
    for index in np.unique(descriptor.bins):
        if not bins or index - bins[-1] >= spacing:
            bins.append(index)
    means = [descriptor.values[descriptor.bins == index].mean() for index in bins]
    axis.set_ticks(bins, [f"{mean:.3g}" if abs(mean) < 999 else f"{mean:.0f}" for mean in means])
    axis.set_label_text(wrapped(descriptor.name, 40))


def archive_figure(archive: Archive) -> bytes:
    """An SVG."""
    finite = archive.fitness[np.isfinite(archive.fitness)]
    limits = (finite.min(), finite.max()) if finite.size else (0, 1)
    if limits[0] == limits[1]:
        limits = limits[0] - 0.5, limits[1] + 0.5
    scale = ScalarMappable(Normalize(*limits), colormaps["viridis"])
    image, side = mosaic(archive, scale.to_rgba(archive.fitness, bytes=True)[:, :3])
    rows, columns = image.shape[0] // side, image.shape[1] // side
    cell = min(0.6, 7 / max(rows, columns))  # inches
    width, height = max(columns * cell, _THINNEST), max(rows * cell, _THINNEST)

    with figure_style():
        figure = Figure(figsize=(width, height))
        axes = figure.add_axes((0, 0, 1, 1))
        extent = (-0.5, columns - 0.5, -0.5, rows - 0.5)
        axes.imshow(image, extent=extent, aspect="auto", interpolation="none")
        axes.set_yticks([])
        for axis, descriptor in zip((axes.xaxis, axes.yaxis), archive.mapped, strict=False):
            _label(axis, descriptor, spacing=_TICK_GAP / cell)
        axes.spines[:].set_visible(False)
        bar = figure.add_axes((1 + 0.15 / width, 0, 0.13 / width, max(1, 1.2 / height)))
        figure.colorbar(scale, cax=bar, label="fitness")
        return as_svg(figure)
