"""One named object of a world: its voxels, the links between them, and where it stands."""

from __future__ import annotations

import copy
import numbers
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError
from evogym_physics.world.grids import check_grid
from evogym_physics.world.links import check_connections
from evogym_physics.world.reading import FilePath
from evogym_physics.world.voxels import MAX_WORLD_CELLS, MAX_WORLD_SIDE, SLOPE_TYPES
from evogym_physics.world.world_json import read_objects

if TYPE_CHECKING:
    from evogym_physics.world.evoworld import EvoWorld

Cell = tuple[int, int]  # (x, y), y upward

# Each slope that rises to the right, and its mirror image: the piece that is just as solid.
_RIGHT_SLOPES = [7, 9, 11, 12, 15, 16, 19, 20, 21, 25, 26, 27]
_LEFT_SLOPES = [8, 10, 14, 13, 18, 17, 24, 23, 22, 30, 29, 28]
_MIRRORED_CODE = np.arange(max(SLOPE_TYPES) + 1, dtype=np.int32)
_MIRRORED_CODE[_RIGHT_SLOPES + _LEFT_SLOPES] = _LEFT_SLOPES + _RIGHT_SLOPES


class WorldObject:
    """A robot or a piece of terrain. Its name and position can change; its voxels cannot."""

    def __init__(
        self, name: str, structure: ArrayLike, connections: ArrayLike | None = None
    ) -> None:
        if not isinstance(name, str):
            raise InputError(f"an object is named {name!r}. Use a string as its name.")
        source = f"object {name!r}"
        voxels = check_grid(
            structure, source=source, max_side=MAX_WORLD_SIDE, max_code=max(SLOPE_TYPES)
        )
        count = np.count_nonzero(voxels)
        if not 0 < count <= MAX_WORLD_CELLS:
            raise InputError(f"{source} has {count} voxels. Give it from 1 to {MAX_WORLD_CELLS}.")
        self.name = name
        self.pos: Cell = (0, 0)  # of the lower-left entry, whether that is empty or not
        self._structure = voxels
        self._connections = check_connections(voxels, connections, source=source)

    @classmethod
    def from_array(
        cls, name: str, structure: ArrayLike, connections: ArrayLike | None = None
    ) -> WorldObject:
        """An object at (0, 0). Empty borders are kept, as in EvoGym.

        Args:
            name: unique within a world.
            structure: (H, W) voxel codes, top row first.
            connections: (2, k) flat indices into `structure`; by default all side neighbours.
        """
        return cls(name, structure, connections)

    @classmethod
    def from_json(cls, file_path: FilePath) -> WorldObject:
        """The only object of a world file."""
        records = read_objects(file_path)
        if len(records) != 1:
            raise InputError(
                f"{file_path} holds {len(records)} objects, not one. "
                "Load it with EvoWorld.from_json."
            )
        name, structure, x, y, connections = records[0]
        obj = cls(name, structure, connections)
        obj.set_pos(x, y)
        return obj

    @property
    def grid(self) -> np.ndarray:
        """The voxel codes as grid[y, x]: the *lowest* row first. Read-only."""
        grid = self._structure[::-1]
        grid.flags.writeable = False
        return grid

    @property
    def grid_size(self) -> tuple[int, int]:
        """(width, height), empty borders included."""
        height, width = self._structure.shape
        return width, height

    @property
    def neighbors(self) -> dict[Cell, list[Cell]]:
        """The cells that each non-empty cell is linked to, all as (x, y) within `grid`."""
        width, height = self.grid_size
        cell_at = {
            index: (index % width, height - 1 - index // width)
            for index in np.flatnonzero(self._structure).tolist()
        }
        neighbors: dict[Cell, list[Cell]] = {cell: [] for cell in cell_at.values()}
        for first, second in self._connections.T.tolist():
            neighbors[cell_at[first]].append(cell_at[second])
            neighbors[cell_at[second]].append(cell_at[first])
        return neighbors

    def get_structure(self) -> np.ndarray:
        """(H, W) int32 voxel codes, top row first."""
        return self._structure.copy()

    def get_connections(self) -> np.ndarray:
        """(2, k) flat indices into the structure: each link once, lower index first, sorted."""
        return self._connections.copy()

    def get_pos(self) -> Cell:
        return self.pos

    def set_pos(self, x: int, y: int) -> None:
        """Put the lower-left entry on the cell (x, y)."""
        if not all(isinstance(value, numbers.Real) and value % 1 == 0 for value in (x, y)):
            raise InputError(f"object {self.name!r} is placed at ({x!r}, {y!r}). Use whole cells.")
        if min(x, y) < 0:
            raise InputError(
                f"object {self.name!r} is placed at ({x}, {y}), a negative position. "
                "Keep x and y at 0 or more."
            )
        self.pos = (int(x), int(y))

    def translate(self, dx: int, dy: int) -> None:
        self.set_pos(self.pos[0] + dx, self.pos[1] + dy)

    def copy(self) -> WorldObject:
        return copy.copy(self)  # the arrays never change, so they can be shared

    def mirrored(self, grid_width: int) -> WorldObject:
        """This object as it is when a world `grid_width` wide is flipped left to right."""
        width, _ = self.grid_size
        rows, columns = np.divmod(self._connections, width)
        mirror = WorldObject(
            self.name, _MIRRORED_CODE[self._structure[:, ::-1]], rows * width + width - 1 - columns
        )
        mirror.set_pos(grid_width - self.pos[0] - width, self.pos[1])
        return mirror

    def to_world(self) -> EvoWorld:
        """A world that holds only this object."""
        from evogym_physics.world.evoworld import EvoWorld  # which imports this module

        world = EvoWorld()
        world.add_object(self)
        return world

    def __repr__(self) -> str:
        width, height = self.grid_size
        return f"<WorldObject {self.name!r}: {width} wide, {height} high, at {self.pos}>"
