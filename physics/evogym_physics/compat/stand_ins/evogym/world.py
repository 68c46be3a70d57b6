"""Worlds and their objects, with EvoGym's attributes, which scripts read and also edit."""

from __future__ import annotations

import copy
import json
from pathlib import Path
from typing import Any, Dict, List

import numpy as np

import evogym_physics as ep
from evogym_physics.errors import InputError
from evogym_physics.world.evoworld import print_grid
from evogym_physics.world.reading import parse_json, read_text
from evogym_physics.world.voxels import FIXED, MAX_WORLD_SIDE
from evogym_physics.world.world_json import decode_objects

from ._exports import exports
from .utils import *
from .utils import Pair


def _read_objects(file_path: str) -> list[WorldObject]:
    Path(file_path).stat()  # scripts catch FileNotFoundError
    document = parse_json(read_text(file_path), str(file_path))
    objects = []
    for name, structure, x, y, _ in decode_objects(document, str(file_path)):
        objects.append(WorldObject())
        fields, width = document["objects"][name], int(document["grid_width"])
        objects[-1]._load_record(name, structure, Pair(x, y), fields, width)
    return objects


class WorldObject:
    """A robot or a piece of terrain.

    Attributes:
        pos: the cell of its lower left entry.
        grid: its voxel codes as grid[y, x], the lowest row first. As in EvoGym, it is a view of
            the array that was given.
        voxels: the cells of `grid` that are not empty.
        neighbors: the cells that each cell is linked to.
    """

    def __init__(self) -> None:
        self.name = ""
        self.pos, self.grid_size = Pair(0, 0), Pair(0, 0)
        self.voxels: list[Pair] = []
        self.grid: np.ndarray = np.zeros((0, 0))
        self.neighbors: dict[Pair, list[Pair]] = {}

    @classmethod
    def from_json(cls, file_path: str) -> WorldObject:
        obj = cls()
        obj.load_from_json(file_path)
        return obj

    @classmethod
    def from_array(
        cls, name: str, structure: np.ndarray, connections: np.ndarray | None = None
    ) -> WorldObject:
        obj = cls()
        obj.load_from_array(name, structure, connections)
        return obj

    def load_from_json(self, file_path: str) -> None:
        objects = _read_objects(file_path)
        if len(objects) != 1:
            raise InputError(
                f"{file_path} holds {len(objects)} objects, not one. Use EvoWorld.from_json."
            )
        vars(self).update(vars(objects[0]))

    def load_from_parsed_json(self, name: str, json_data: Any, grid_size: Pair) -> None:
        """From one entry of a world file's "objects"."""
        document = {"grid_width": grid_size.x, "grid_height": 0, "objects": {name: json_data}}
        ((_, structure, x, y, _),) = decode_objects(document, "the parsed JSON")
        self._load_record(name, structure, Pair(x, y), json_data, grid_size.x)

    def load_from_array(
        self, name: str, structure: np.ndarray, connections: np.ndarray | None = None
    ) -> None:
        """`structure` has its top row first. `connections` is (2, k) flat indices into it."""
        checked = ep.WorldObject(name, structure, connections)
        self._set_grid(name, np.asarray(structure))
        self.voxels = [Pair(x, y) for y, x in np.argwhere(self.grid).tolist()]
        links = checked.get_connections() if connections is None else np.asarray(connections)
        width, height = checked.grid_size
        cell_at = {(height - 1 - cell.y) * width + cell.x: cell for cell in self.voxels}
        self.neighbors = {}
        for first, second in links.reshape(2, -1).T.tolist():
            self.neighbors.setdefault(cell_at[first], []).append(cell_at[second])
            self.neighbors.setdefault(cell_at[second], []).append(cell_at[first])

    def _load_record(
        self, name: str, structure: np.ndarray, pos: Pair, fields: Any, width: int
    ) -> None:
        """Cells and links keep the order of the file."""
        self._set_grid(name, structure.astype(int))
        self.pos = pos
        cell_at = {
            int(index): Pair(int(index) % width - pos.x, int(index) // width - pos.y)
            for index, code in zip(fields["indices"], fields["types"], strict=True)
            if code
        }
        self.voxels = list(cell_at.values())
        self.neighbors = {
            cell: [cell_at[i] for i in fields["neighbors"][str(at)] if i in cell_at and i != at]
            for at, cell in cell_at.items()
        }

    def _set_grid(self, name: str, structure: np.ndarray) -> None:
        if structure.max() > FIXED:
            raise InputError(
                f"object {name!r} has the voxel code {structure.max()}, and EvoGym's end at"
                f" {FIXED}. For contractile cells and slopes use evogym_physics.EvoWorld."
            )
        self.name, self.grid = name, structure[::-1]
        self.grid_size = Pair(*structure.shape[::-1])

    def get_structure(self) -> np.ndarray:
        """The voxel codes, top row first. Writing to them changes the object."""
        return self.grid[::-1]

    def get_connections(self) -> np.ndarray:
        """(2, k) flat indices into the structure, as `neighbors` lists them: from both ends."""
        width, top = self.grid_size.x, self.grid_size.y - 1
        links = [
            ((top - cell.y) * width + cell.x, (top - other.y) * width + other.x)
            for cell, others in self.neighbors.items()
            for other in others
        ]
        return np.array(links, int).reshape(-1, 2).T

    def get_pos(self) -> tuple[int, int]:
        return self.pos.x, self.pos.y

    def set_pos(self, x: int, y: int) -> None:
        pos = Pair(x, y)
        if min(x, y) < 0:
            raise InputError(f"object {self.name!r} is placed at {pos}. Keep x and y at 0 or more.")
        self.pos = pos

    def translate(self, dx: int, dy: int) -> None:
        self.set_pos(self.pos.x + dx, self.pos.y + dy)

    def get_name(self) -> str:
        return self.name

    def rename(self, name: str) -> None:
        self.name = name

    def copy(self) -> WorldObject:
        return copy.deepcopy(self)

    __copy__ = copy

    def __str__(self) -> str:
        return f"{self.name!r} of size {self.grid_size} at {self.pos}"

    def __repr__(self) -> str:
        return f"WorldObject({self})"


class EvoWorld:
    """Objects that do not overlap. It holds the very objects that it was given.

    Attributes:
        grid: all voxel codes as grid[y, x], the lowest row first. It grows to fit.
    """

    def __init__(self) -> None:
        self.grid: np.ndarray = np.zeros((1, 1), int)
        self.grid_size = Pair(1, 1)
        self.objects: dict[str, WorldObject] = {}

    @classmethod
    def from_json(cls, file_path: str) -> EvoWorld:
        world = cls()
        world.add_from_json(file_path)
        return world

    def add_from_json(self, file_path: str) -> None:
        for obj in _read_objects(file_path):
            self.add_object(obj)

    def add_from_array(
        self,
        name: str,
        structure: np.ndarray,
        x: int,
        y: int,
        connections: np.ndarray | None = None,
    ) -> None:
        obj = WorldObject.from_array(name, structure, connections)
        obj.set_pos(x, y)
        self.add_object(obj)

    def add_object(self, obj: WorldObject) -> None:
        if obj.name in self.objects:
            raise InputError(f"the world already has an object named {obj.name!r}. Rename one.")
        size = self.grid_size.each_max(obj.pos + obj.grid_size)
        if max(size.x, size.y) > MAX_WORLD_SIDE:
            raise InputError(
                f"object {obj.name!r} makes the world {size} cells large, and the limit is"
                f" {MAX_WORLD_SIDE} a side. Move it nearer to (0, 0)."
            )
        grid = np.zeros((size.y, size.x), int)
        grid[: self.grid_size.y, : self.grid_size.x] = self.grid
        if _area_of(obj, grid).any():
            raise InputError(
                f"the rectangle of object {obj.name!r} at {obj.pos} covers a cell of another"
                " object. Move one of them, or make it smaller."
            )
        _area_of(obj, grid)[:] = obj.grid
        self.grid, self.grid_size, self.objects[obj.name] = grid, size, obj

    def remove_object(self, obj_name: str) -> WorldObject:
        obj = self._find(obj_name)
        area = _area_of(obj, self.grid)
        area[obj.grid[: area.shape[0], : area.shape[1]] != 0] = 0
        return self.objects.pop(obj_name)

    def move_object(self, obj_name: str, x: int, y: int) -> None:
        """Puts a moved copy in its place. If that is refused, the world stays as it was."""
        moved = self._find(obj_name).copy()
        moved.set_pos(x, y)
        trial = EvoWorld()
        trial.grid, trial.grid_size = self.grid.copy(), self.grid_size
        trial.objects = dict(self.objects)
        trial.remove_object(obj_name)
        trial.add_object(moved)
        self.remove_object(obj_name)  # in place: scripts hold on to `objects`
        self.add_object(moved)

    def translate_object(self, obj_name: str, dx: int, dy: int) -> None:
        x, y = self._find(obj_name).get_pos()
        self.move_object(obj_name, x + dx, y + dy)

    def pretty_print(self, voxels_per_line: int = 50) -> None:
        """Prints the grid, a letter a voxel, in strips of that width."""
        for left in range(0, self.grid_size.x, voxels_per_line):
            print()
            print_grid(self.grid[:, left : left + voxels_per_line], left)

    def _find(self, name: str) -> WorldObject:
        if name not in self.objects:
            raise InputError(
                f"the world has no object named {name!r}. Choose from {list(self.objects)}."
            )
        return self.objects[name]


def _area_of(obj: WorldObject, grid: np.ndarray) -> np.ndarray:
    (x, y), (height, width) = obj.get_pos(), obj.grid.shape
    return grid[y : y + height, x : x + width]


__all__ = exports(globals())
