"""The archive as a map: each cell's body, on a tile whose colour is its fitness."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, NullLocator

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.elites import Archive
from evogym_search.files.figure_style import wrapped
from evogym_search.files.folder import load_settings
from evogym_search.report.plots import COLUMN, Plot, characters
from evogym_search.report.runs import Run
from evogym_search.report.voxels import COLOURS, VoxelKey, draw_bodies
from evogym_search.strategies.descriptors import parse_descriptor
from evogym_search.text import body_grid

_PALETTE = np.array([COLOURS[code] for code in range(len(COLOURS))], np.uint8)
_VACANT = (244, 245, 247)
_FRAME = 2  # voxels around a body: one of white inside one of the fitness colour
_MOST_PIXELS = 2048  # along a side; a map that would need more shows colours alone
_MOST_WHOLE = 8  # bins; a longer side shows only from its first occupied bin to its last
_ID_POINTS = 85  # of font size, for each inch that a digit has in its cell
# Inches.
_THINNEST, _TWO_COLUMNS = 0.2, 7.0
_MARGIN = 0.55  # beside a map
_GOOD_CELL, _LEAST_CELL = 0.3, 0.24  # for a body and its id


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


class _Scale(NamedTuple):
    """Along one side of the map."""

    name: str
    first: int  # the first bin that is shown
    bins: int
    low: float  # the value at which bin 0 begins
    step: float


def _scales(folder: Path | None, archive: Archive) -> list[_Scale]:
    """In the descriptors' own units, if the run's settings say them; else in bins."""
    known = {}
    with suppress(InputError, KeyError, TypeError):
        settings = load_settings(folder / names.CONFIG) if folder else {}
        strategy, grid = settings["strategy"], body_grid(archive.bodies[0]).shape
        for entry in strategy["descriptors"]:
            found = parse_descriptor(entry, strategy["bins"], (grid[0], grid[1]), runs_code=False)
            known[found.name] = found
    scales = []
    for name, bins, values in archive.mapped:
        scale = _Scale(f"{wrapped(name, 40)}\n(bin)", bins.min(), np.ptp(bins) + 1, -0.5, 1)
        if (axis := known.get(name)) and np.array_equal(axis.bin_of(np.nan_to_num(values)), bins):
            scale = scale._replace(
                name=wrapped(name, 40), low=axis.low, step=(axis.high - axis.low) / axis.bins
            )
            if axis.bins <= _MOST_WHOLE:
                scale = scale._replace(first=0, bins=axis.bins)
        scales.append(scale)
    return scales if len(scales) > 1 else [*scales, _Scale("", 0, 1, -0.5, 1)]


def _draw_cells(
    axes: Axes,
    archive: Archive,
    centres: np.ndarray,
    cell: np.ndarray,
    colours: np.ndarray,
    font: float,
) -> None:
    """Each body on a white plate, over its id."""
    bodies = [body_grid(body) for body in archive.bodies]
    plates = centres + cell * (0, 0.115)
    squares = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * cell / 2
    axes.add_collection(PolyCollection(centres[:, None] + squares, fc=colours, ec="white", lw=0.5))
    axes.add_collection(PolyCollection(plates[:, None] + 0.66 * squares, fc="white", lw=0))
    draw_bodies(axes, bodies, plates, 0.6 * cell / max(max(body.shape) for body in bodies), 0.15)
    for id_, (x, y), colour in zip(archive.ids, centres - cell * (0, 0.365), colours, strict=True):
        ink = "black" if colour[:3] @ (0.3, 0.59, 0.11) > 0.42 else "white"
        text = "" if id_ < 0 else str(id_)
        axes.text(x, y, text, color=ink, size=font, ha="center", va="center", in_layout=False)


def archive_plot(run: Run, width: float, name: str, may_widen: bool = True) -> Plot | None:
    if run.archive is None:
        return None
    return _plot(run.archive, run.folder, width, f"fitness in {name}", may_widen)


def archive_figure(archive: Archive) -> bytes:
    """An SVG. Without the run's settings, its axes count bins."""
    return _plot(archive, None, COLUMN, "fitness", may_widen=True).svg()


def _plot(archive: Archive, folder: Path | None, width: float, title: str, may_widen: bool) -> Plot:
    """A map with too many bins for this width takes two columns, and then does without ids."""
    scales = _scales(folder, archive)
    counts, steps = np.array([s.bins for s in scales]), np.array([s.step for s in scales])
    starts = np.array([scale.low + scale.first * scale.step for scale in scales])
    bins = np.zeros((len(archive.ids), 2), int)
    bins[:, : len(archive.mapped)] = np.column_stack([each.bins for each in archive.mapped])
    bins -= [scale.first for scale in scales]
    if may_widen and (width - _MARGIN) / counts.max() < _GOOD_CELL:
        width = max(width, _TWO_COLUMNS)
    cell = min((width - _MARGIN) / counts.max(), 2 * _GOOD_CELL)  # inches
    sides = np.maximum(counts * cell, _THINNEST)
    key = VoxelKey(map(body_grid, archive.bodies), width)

    def draw(axes: Axes) -> None:
        finite = archive.fitness[np.isfinite(archive.fitness)]
        low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
        shades = ScalarMappable(
            Normalize(low - (low == high) / 2, high + (low == high) / 2), "viridis"
        )
        ends = starts + counts * steps
        if cell >= _LEAST_CELL:
            centres = starts + (bins + 0.5) * steps
            digits = max(5, len(str(archive.ids.max())))
            font = min(8, _ID_POINTS * cell / digits)
            _draw_cells(axes, archive, centres, steps, shades.to_rgba(archive.fitness), font)
        else:
            shifted = [each._replace(bins=bins[:, i]) for i, each in enumerate(archive.mapped)]
            colours = shades.to_rgba(archive.fitness, bytes=True)[:, :3]
            right, top = starts + (bins.max(axis=0) + 1) * steps
            image, _ = mosaic(replace(archive, mapped=shifted), colours)
            axes.imshow(
                image,
                extent=(starts[0], right, starts[1], top),
                aspect="auto",
                interpolation="none",
            )
        axes.set(
            xlim=(starts[0], ends[0]), ylim=(starts[1], ends[1]), box_aspect=sides[1] / sides[0]
        )
        axes.set_facecolor(tuple(np.divide(_VACANT, 255)))
        for axis, scale, side in zip((axes.xaxis, axes.yaxis), scales, sides, strict=True):
            ticks = MaxNLocator(
                int(np.clip(side / 0.35, 2, 8)),
                steps=[1, 2, 5, 10],
                integer=scale.step >= 1,
                min_n_ticks=1,
            )
            axis.set_major_locator(ticks if scale.name else NullLocator())
            axis.set_label_text(scale.name)
        axes.spines[:].set_visible(False)
        bar = axes.inset_axes((0, 1 + 0.06 / sides[1], 1, 0.08 / sides[1]))
        label = wrapped(title, characters(0.7 * width))
        axes.figure.colorbar(shades, cax=bar, location="top", label=label).outline.set_linewidth(0)
        key.draw(axes)

    rows = [
        {f"bin:{each.name}": each.bins[row] for each in archive.mapped}
        | {f"value:{each.name}": each.values[row] for each in archive.mapped}
        | {
            "id": None if id_ < 0 else id_,
            "fitness": archive.fitness[row],
            "body": archive.bodies[row],
        }
        for row, id_ in enumerate(archive.ids)
    ]
    return Plot(rows, draw, (width, sides[1] + 1.05 + key.height))
