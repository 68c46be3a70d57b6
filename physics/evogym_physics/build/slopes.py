"""Slope cells: static cells with one slanted side. Opt-in, since EvoGym has none.

A slope keeps four corners. A triangle has two of them in one place, and a side of no length.
"""

import numpy as np

from evogym_physics.build.mesh import Mesh
from evogym_physics.errors import InputError
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP
from evogym_physics.world.voxels import EMPTY, FIXED, SLOPE_TYPES

# The codes of each ramp from left to right, by its slanted side and by whether it rises rightward.
_RAMPS = {
    (TOP, True): ((7,), (11, 12), (19, 20, 21)),
    (TOP, False): ((8,), (13, 14), (22, 23, 24)),
    (BOTTOM, True): ((9,), (16, 15), (25, 26, 27)),
    (BOTTOM, False): ((10,), (18, 17), (28, 29, 30)),
}


def _shapes() -> tuple[np.ndarray, np.ndarray]:
    """For each code: its corners' heights, as shares of a cell, and which side is slanted."""
    heights = np.tile([0.0, 0.0, 1.0, 1.0], (max(SLOPE_TYPES) + 1, 1))
    slanted = np.zeros(heights.shape, bool)
    for (side, rises), ramps in _RAMPS.items():
        for codes in ramps:
            line = np.linspace(0, 1, len(codes) + 1)[:: 1 if rises else -1]
            left, right = (3, 2) if side == TOP else (0, 1)
            heights[codes, left], heights[codes, right] = line[:-1], line[1:]
            slanted[codes, side] = True
    return heights, slanted


_CORNER_HEIGHTS, _SLANTED = _shapes()


def slanted_sides(cell_types: np.ndarray) -> np.ndarray:
    return _SLANTED[cell_types]


def check_slopes(structure: np.ndarray, name: str, is_allowed: bool) -> None:
    if not is_allowed:
        raise InputError(
            f"object {name!r} has slope cells (codes 7 to 30), which are experimental. To use them,"
            " pass allow_experimental_slopes=True, or allow_slopes=true on the command line."
        )
    if not np.isin(structure, [EMPTY, FIXED, *SLOPE_TYPES]).all():
        raise InputError(
            f"object {name!r} has both slopes and moving cells. Slopes cannot move:"
            " put them in an object of only FIXED and slope cells."
        )
    for codes in (codes for ramps in _RAMPS.values() for codes in ramps):
        for row, column in np.argwhere(np.isin(structure, codes)).tolist():
            first = column - codes.index(structure[row, column])
            if first < 0 or tuple(structure[row, first : first + len(codes)]) != codes:
                raise InputError(
                    f"object {name!r} has an incomplete ramp at row {row + 1}, column {column + 1}"
                    f" (from its top left). Place the codes {codes} side by side, in that order."
                )


def _exposed_sides(mesh: Mesh) -> np.ndarray:
    """A side between linked cells is hidden only where the neighbour's covers all of it."""
    cell_at = {tuple(place): cell for cell, place in enumerate(mesh.cell_places.tolist())}
    heights, slanted = _CORNER_HEIGHTS[mesh.cell_types], _SLANTED[mesh.cell_types]
    spans = {LEFT: heights[:, [0, 3]], RIGHT: heights[:, [1, 2]]}
    steps = {BOTTOM: (0, -1), RIGHT: (1, 0), TOP: (0, 1), LEFT: (-1, 0)}
    exposed = mesh.surface_sides | slanted
    for cell, side in np.argwhere(~exposed).tolist():
        other, facing = cell_at[tuple(mesh.cell_places[cell] + steps[side])], (side + 2) % 4
        if side in spans:
            (low, high), (other_low, other_high) = spans[side][cell], spans[facing][other]
            exposed[cell, side] = low < high and (low < other_low or high > other_high)
        else:
            exposed[cell, side] = slanted[other, facing]
    return exposed


def carve_slopes(mesh: Mesh) -> Mesh:
    """Cuts the square cells of a static object to their slopes' shapes. It keeps no springs."""
    corners = mesh.positions[mesh.cell_corners]
    bottom, top = corners[:, :1, 1], corners[:, 3:, 1]
    heights = _CORNER_HEIGHTS[mesh.cell_types]
    corners[..., 1] = np.where(heights == 1, top, bottom + heights * (top - bottom))
    # Only square cells keep shared points: at most four corners may meet at one.
    is_slope = _SLANTED[mesh.cell_types].any(axis=1, keepdims=True)
    own = len(mesh.positions) + np.arange(heights.size).reshape(heights.shape)
    _, first, renumbered = np.unique(
        np.where(is_slope, own, mesh.cell_corners), return_index=True, return_inverse=True
    )
    return mesh._replace(
        positions=corners.reshape(-1, 2)[first],
        spring_ends=mesh.spring_ends[:0],
        spring_lengths=mesh.spring_lengths[:0],
        point_springs=np.zeros((len(first), 0), np.int32),
        cell_corners=renumbered.reshape(heights.shape).astype(np.int32),
        surface_sides=_exposed_sides(mesh),
    )
