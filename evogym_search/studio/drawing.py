"""What the designer holds, as the page sends it and as worlds and robots.

`page/types.js` describes the same messages from the other side.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_number, check_pair
from evogym_search.studio.wire import Message, as_base64, bytes_field, field

Cell = tuple[int, int]

ROBOT, USUAL_TASK = "robot", "Walker-v0"
# A cell is one byte: its voxel code, and whether its links to the right and upward are cut.
_CODE, _CUT_RIGHT, _CUT_UP = 31, 32, 64


def _cut_flags(links: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each link, the cell that has its flag, and the flag. The top row is first."""
    is_upright = links[1] - links[0] == width
    return np.where(is_upright, links[1], links[0]), np.where(is_upright, _CUT_UP, _CUT_RIGHT)


def shape_message(obj: ep.WorldObject) -> Message:
    structure = obj.get_structure()
    cells, (width, height) = structure.flatten(), obj.grid_size
    np.add.at(cells, *_cut_flags(ep.get_full_connectivity(structure), width))
    np.subtract.at(cells, *_cut_flags(obj.get_connections(), width))
    return {
        "name": obj.name,
        "x": obj.pos[0],
        "y": obj.pos[1],
        "width": width,
        "height": height,
        "cells": as_base64(cells.reshape(height, width)[::-1], "u1"),
        "robot": ep.has_actuator(structure),
    }


def _object_of(shape: Any) -> ep.WorldObject | None:
    """None if it has no cells yet."""
    name, cells = field(shape, "name", str), np.frombuffer(bytes_field(shape, "cells"), np.uint8)
    if not (cells & _CODE).any():
        return None
    width, height = field(shape, "width", int), field(shape, "height", int)
    if width < 1 or width * height != cells.size:
        raise ep.InputError(f"the cells of object {name!r} do not fill it. Reload the page.")
    grid = cells.reshape(height, width)[::-1]
    links = ep.get_full_connectivity(grid & _CODE)
    flagged, flags = _cut_flags(links, width)
    obj = ep.WorldObject(name, grid & _CODE, links[:, grid.ravel()[flagged] & flags == 0])
    obj.set_pos(field(shape, "x", int), field(shape, "y", int))
    return obj


def _cell_of(message: Any, key: str) -> Cell | None:
    pair = field(message, key, list | None)
    return None if pair is None else check_pair(key, pair, "[x,y]", 0, ep.MAX_WORLD_SIDE - 1)


def world_of(objects: list[ep.WorldObject]) -> ep.EvoWorld:
    world = ep.EvoWorld()
    for obj in objects:
        world.add_object(obj)
    return world


def robot_at(place: Cell, body: np.ndarray, links: np.ndarray | None) -> ep.WorldObject:
    robot = ep.WorldObject(ROBOT, body, links)
    robot.set_pos(*place)
    return robot


@dataclass(frozen=True, kw_only=True)
class Drawing:
    objects: list[ep.WorldObject]
    size: Cell = (1, 1)  # of the grid; a saved world is at least as large as its cells need
    spawn: Cell | None = None
    target: Cell | None = None
    direction: str = "right"
    mirror: bool = False
    task: str = USUAL_TASK  # whose reward counts
    steps: int | None = None  # by default the task's
    # The other keys of the file that it came from, as JSON text: a browser would round numbers.
    unread: str | None = None

    @staticmethod
    def from_message(message: Any) -> "Drawing":
        if (steps := field(message, "steps", int | None)) is not None:
            check_number("the number of steps", steps, 1, 100_000, whole=True)
        return Drawing(
            objects=[
                obj for shape in field(message, "objects", list) if (obj := _object_of(shape))
            ],
            size=check_pair(
                "the grid", field(message, "size", list), "[x,y]", 0, ep.MAX_WORLD_SIDE
            ),
            spawn=_cell_of(message, "spawn"),
            target=_cell_of(message, "target"),
            direction="left" if message.get("direction") == "left" else "right",
            mirror=field(message, "mirror", bool),
            task=ep.get_task(field(message, "task", str)).id,
            steps=steps,
            unread=field(message, "unread", str | None),
        )

    def as_message(self) -> Message:
        return vars(self) | {"objects": [shape_message(obj) for obj in self.objects]}

    @property
    def terrain(self) -> list[ep.WorldObject]:
        return [obj for obj in self.objects if not ep.has_actuator(obj.grid)]

    def robot(self) -> ep.WorldObject:
        """The one object with an actuator, checked."""
        robots = [obj for obj in self.objects if ep.has_actuator(obj.grid)]
        if not robots:
            raise ep.InputError(
                "no object has an actuator, so there is no robot. Draw one in Design."
            )
        if len(robots) > 1:
            listed = [obj.name for obj in robots]
            raise ep.InputError(f"several objects have actuators, {listed}. Keep one.")
        (robot,) = robots
        source = f"the robot {robot.name!r}"
        ep.check_body(robot.get_structure(), robot.get_connections(), source=source)
        return robot
