"""The object builder: a mesh with no padding, for cells with any links. NumPy, on the host."""

import numpy as np

from evogym_physics.build.mesh import (
    CELL_SPRING_CORNERS,
    CORNER_NUMBERING,
    DIAGONAL_LENGTH,
    Mesh,
    corner_xs,
    corner_ys,
    padded_table,
    schedule_sides,
)
from evogym_physics.constants import CELL_SIZE
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP
from evogym_physics.world.bodies import get_full_connectivity
from evogym_physics.world.voxels import RIGID

# Each corner's step in (row, column) from the cell's top left.
_CORNER_STEPS = np.array([[1, 0], [1, 1], [0, 1], [0, 0]])


def _neighbours(structure: np.ndarray, connections: np.ndarray) -> np.ndarray:
    """(cells, 4): the linked cell across each side, or -1."""
    flat = np.flatnonzero(structure)
    earlier, later = np.sort(np.asarray(connections, int), axis=0)
    is_stacked = later - earlier == structure.shape[1]
    earlier, later = np.searchsorted(flat, earlier), np.searchsorted(flat, later)
    neighbours = np.full((len(flat), 4), -1)
    neighbours[earlier, np.where(is_stacked, BOTTOM, RIGHT)] = later
    neighbours[later, np.where(is_stacked, TOP, LEFT)] = earlier
    return neighbours


def _number_corners(neighbours: np.ndarray) -> np.ndarray:
    """(cells, 4) points in EvoGym's order. Cells share a corner if links lead round it."""
    corners = np.full(neighbours.shape, -1, np.int32)
    points = 0
    for cell in range(len(neighbours)):
        for corner in CORNER_NUMBERING:
            if corners[cell, corner] >= 0:
                continue
            # Corner k lies between sides k and k - 1. Walk round it through each in turn.
            for side_offset, turn in ((0, -1), (-1, 1)):
                here, k = cell, corner
                for _ in range(4):
                    corners[here, k] = points
                    here, k = neighbours[here, (k + side_offset) % 4], (k + turn) % 4
                    if here < 0:
                        break
            points += 1
    return corners


def corner_points(body: np.ndarray, connections: np.ndarray | None = None) -> np.ndarray:
    """(H, W, 4): the place of each cell's corners among EvoGym's points; 0 where it is empty.

    Corners run anticlockwise from the bottom left.
    """
    links = get_full_connectivity(body) if connections is None else connections
    points = np.zeros((*body.shape, 4), np.int32)
    points[body != 0] = _number_corners(_neighbours(body, links))
    return points


def _number_springs(neighbours: np.ndarray) -> np.ndarray:
    """(cells, 6) springs. Linked cells share the side between them."""
    is_new = np.ones((len(neighbours), 6), bool)
    is_new[:, [TOP, LEFT]] = neighbours[:, [TOP, LEFT]] < 0
    springs = (np.cumsum(is_new) - 1).reshape(is_new.shape).astype(np.int32)
    for side, opposite in ((TOP, BOTTOM), (LEFT, RIGHT)):
        shared = ~is_new[:, side]
        springs[shared, side] = springs[neighbours[shared, side], opposite]
    return springs


def linked_mesh(
    structure: np.ndarray, connections: np.ndarray, x: int, y: int, object_id: int
) -> Mesh:
    """An object (top row first) with its lower left entry at cell (x, y)."""
    height, width = structure.shape
    places = np.argwhere(structure)
    types = structure[structure != 0].astype(np.int32)
    neighbours = _neighbours(structure, connections)
    corners, springs = _number_corners(neighbours), _number_springs(neighbours)

    row, column = np.moveaxis(places[:, None] + _CORNER_STEPS, -1, 0)
    positions = np.empty((corners.max() + 1, 2))
    positions[corners] = np.stack([corner_xs(x, width)[column], corner_ys(y, height)[row]], -1)
    ends = np.empty((springs.max() + 1, 2), np.int32)
    ends[springs] = corners[:, CELL_SPRING_CORNERS]
    lengths = np.full(len(ends), CELL_SIZE)
    lengths[springs[:, 4:]] = DIAGONAL_LENGTH

    point_springs: list[list[int]] = [[] for _ in positions]
    for spring_and_end, point in enumerate(ends.ravel().tolist()):
        point_springs[point].append(spring_and_end)
    schedule = schedule_sides(corners[types == RIGID])
    rigid_sides = springs[types == RIGID, :4].ravel()

    return Mesh(
        positions=positions,
        spring_ends=ends,
        spring_lengths=lengths,
        point_springs=padded_table(point_springs),
        rigid_schedule=np.where(schedule < 0, -1, rigid_sides[schedule]),
        cell_types=types,
        cell_corners=corners,
        cell_springs=springs,
        surface_sides=neighbours < 0,
        cell_places=np.stack([x + places[:, 1], y + height - 1 - places[:, 0]], axis=1),
        cell_objects=np.full(len(types), object_id, np.int32),
    )


def spread_over_grid(mesh: Mesh, structure: np.ndarray) -> Mesh:
    """The same mesh with a cell slot for every entry of `structure`, as a dense one has."""

    def spread(table: np.ndarray) -> np.ndarray:
        slots = np.zeros((structure.size, *table.shape[1:]), table.dtype)
        slots[np.flatnonzero(structure)] = table
        return slots

    per_cell = [name for name in Mesh._fields if name.startswith(("cell_", "surface_"))]
    return mesh._replace(**{name: spread(getattr(mesh, name)) for name in per_cell})
