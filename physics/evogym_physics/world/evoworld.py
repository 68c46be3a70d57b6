"""A world as a user defines it: named objects on one grid of cells."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import has_actuator
from evogym_physics.world.objects import Cell, WorldObject
from evogym_physics.world.reading import FilePath
from evogym_physics.world.voxels import MAX_WORLD_CELLS, MAX_WORLD_SIDE, SLOPE_TYPES
from evogym_physics.world.world_json import (
    ObjectRecord,
    decode_objects,
    encode_for_evogym,
    encode_world,
    in_pieces,
    read_objects,
)

_LETTER_OF_CODE = ".RSHVFC" + "/" * len(SLOPE_TYPES)


def print_grid(grid: np.ndarray, left: int = 0) -> None:
    """`grid[y, x]`, whose first column is at x = `left`."""
    height, width = grid.shape
    margin = len(str(height - 1))
    for y, row in reversed(list(enumerate(grid))):
        print(f"{y:>{margin}} |", *(_LETTER_OF_CODE[code] for code in row))
    print(" " * (margin + 2), *(x % 10 for x in range(left, left + width)))


class EvoWorld:
    """Objects that do not overlap, in the order in which they were added.

    A world holds its own copy of each object; move one with `move_object` or `translate_object`.
    A call that is refused leaves the world as it was.
    """

    def __init__(self) -> None:
        self.objects: dict[str, WorldObject] = {}
        self.grid_size = (1, 1)  # (width, height); grows to fit, and never shrinks
        self._owners: dict[Cell, str] = {}

    @classmethod
    def from_json(cls, file_path: FilePath) -> EvoWorld:
        """Read a world file in EvoGym's format."""
        world = cls()
        world.add_from_json(file_path)
        return world

    @classmethod
    def from_json_dict(cls, document: dict[str, Any], *, source: str = "the world") -> EvoWorld:
        """The inverse of `to_json_dict`. Errors name `source`."""
        world = cls()
        world._add_records(decode_objects(document, source), source)
        return world

    @property
    def grid(self) -> np.ndarray:
        """A new array of all voxel codes as grid[y, x]: the *lowest* row first."""
        width, height = self.grid_size
        grid = np.zeros((height, width), dtype=np.int32)
        for obj in self.objects.values():
            y, x = np.nonzero(obj.grid)
            grid[y + obj.pos[1], x + obj.pos[0]] = obj.grid[y, x]
        return grid

    def add_from_json(self, file_path: FilePath) -> None:
        """Add every object of a world file."""
        self._add_records(read_objects(file_path), str(file_path))

    def add_from_array(
        self, name: str, structure: ArrayLike, x: int, y: int, connections: ArrayLike | None = None
    ) -> None:
        """Add `structure` (top row first) with its lower-left entry on the cell (x, y)."""
        obj = WorldObject.from_array(name, structure, connections)
        obj.set_pos(x, y)
        self.add_object(obj)

    def add_object(self, obj: WorldObject) -> None:
        """Add a copy of `obj`.

        Raises:
            InputError: if its name or one of its cells is taken, or the world would be too large.
        """
        if obj.name in self.objects:
            raise InputError(f"the world already has an object named {obj.name!r}. Rename one.")
        (x, y), (width, height) = obj.pos, obj.grid_size
        if max(x + width, y + height) > MAX_WORLD_SIDE:
            raise InputError(
                f"object {obj.name!r} makes the world too large: it reaches the cell "
                f"({x + width - 1}, {y + height - 1}), and the limit is {MAX_WORLD_SIDE} cells a "
                "side. Move it nearer to (0, 0)."
            )
        cells = [(x + dx, y + dy) for dy, dx in np.argwhere(obj.grid).tolist()]
        if len(self._owners) + len(cells) > MAX_WORLD_CELLS:
            raise InputError(
                f"object {obj.name!r} makes the world too large: over {MAX_WORLD_CELLS} voxels "
                "in all. Use fewer."
            )
        # EvoGym also refuses empty entries over another object's cells, which does no harm.
        for cell in cells:
            if cell in self._owners:
                raise InputError(
                    f"object {obj.name!r} overlaps object {self._owners[cell]!r} at the cell "
                    f"{cell}. Move one of them, or make it smaller."
                )
        self.objects[obj.name] = obj.copy()
        self._owners.update(dict.fromkeys(cells, obj.name))
        self.grid_size = (max(self.grid_size[0], x + width), max(self.grid_size[1], y + height))

    def remove_object(self, obj_name: str) -> WorldObject:
        """Take an object out of the world, and return it."""
        obj = self._find(obj_name)
        del self.objects[obj_name]
        self._owners = {cell: name for cell, name in self._owners.items() if name != obj_name}
        return obj

    def move_object(self, obj_name: str, x: int, y: int) -> None:
        """Put an object's lower-left entry on the cell (x, y)."""
        moved = self._find(obj_name).copy()
        moved.set_pos(x, y)
        trial = self.copy()
        trial.remove_object(obj_name)
        trial.add_object(moved)
        trial.objects = {name: trial.objects[name] for name in self.objects}
        self._become(trial)

    def translate_object(self, obj_name: str, dx: int, dy: int) -> None:
        x, y = self._find(obj_name).pos
        self.move_object(obj_name, x + dx, y + dy)

    def get_objects(self) -> dict[str, WorldObject]:
        """Copies of the objects, by name."""
        return {name: obj.copy() for name, obj in self.objects.items()}

    def get_robot(self) -> WorldObject | None:
        """A copy of the first object that has an actuator, if any has."""
        return next((obj.copy() for obj in self.objects.values() if has_actuator(obj.grid)), None)

    def copy(self) -> EvoWorld:
        world = EvoWorld()
        world.objects = self.get_objects()
        world.grid_size = self.grid_size
        world._owners = dict(self._owners)
        return world

    def mirrored(self) -> EvoWorld:
        """This world flipped left to right, on a grid of the same size."""
        world = EvoWorld()
        world.grid_size = self.grid_size
        for obj in self.objects.values():
            world.add_object(obj.mirrored(self.grid_size[0]))
        return world

    def in_pieces(self) -> EvoWorld:
        """With an object for each group of linked cells. EvoGym leaves out one that has several.

        The first piece of `ground` keeps that name, and the next is `ground_2`.
        """
        world = EvoWorld()
        world.grid_size = self.grid_size
        world._add_records(in_pieces(self._records(), self.grid_size[0]), "the world")
        return world

    def to_json_dict(self, *, for_evogym: bool = False) -> dict[str, Any]:
        """The world in EvoGym's format, which keeps cells and links but not empty borders.

        With `for_evogym` it is `in_pieces`, and raises InputError if EvoGym would still refuse it.
        """
        if for_evogym:
            return encode_for_evogym(self.in_pieces()._records(), *self.grid_size)
        return encode_world(self._records(), *self.grid_size)

    def to_json(self, path: FilePath) -> None:
        Path(path).write_text(json.dumps(self.to_json_dict()) + "\n", encoding="utf-8")

    def pretty_print(self) -> None:
        """Print the grid, a letter a voxel, with y on the left and the last digit of x below."""
        print_grid(self.grid)

    def __repr__(self) -> str:
        width, height = self.grid_size
        return f"<EvoWorld: {width} wide, {height} high, objects {list(self.objects)}>"

    def _records(self) -> list[ObjectRecord]:
        return [
            ObjectRecord(name, obj.get_structure(), *obj.pos, obj.get_connections())
            for name, obj in self.objects.items()
        ]

    def _find(self, obj_name: str) -> WorldObject:
        if obj_name not in self.objects:
            raise InputError(
                f"the world has no object named {obj_name!r}. Choose from {list(self.objects)}."
            )
        return self.objects[obj_name]

    def _add_records(self, records: Iterable[ObjectRecord], source: str) -> None:
        trial = self.copy()
        try:
            for record in records:
                trial.add_from_array(*record)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        self._become(trial)

    def _become(self, other: EvoWorld) -> None:
        self.objects, self.grid_size, self._owners = other.objects, other.grid_size, other._owners
