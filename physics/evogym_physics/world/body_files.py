"""Loading a robot from a file. The content decides the format, not the extension."""

import re
import reprlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import check_body, has_actuator, is_connected
from evogym_physics.world.links import check_connections
from evogym_physics.world.numpy_files import NPY_MAGIC, ZIP_MAGIC, list_npz, read_npy, read_npz
from evogym_physics.world.reading import FilePath, parse_json, read_start, read_text
from evogym_physics.world.text_grid import parse_grid
from evogym_physics.world.voxels import MAX_BODY_SIDE
from evogym_physics.world.world_json import decode_objects

_UncheckedRobot = tuple[ArrayLike, ArrayLike | None]

_BODY_KEYS = ("body", "robot", "structure", "morphology")
_CONNECTION_KEYS = ("connections", "links")
_PICKLE_MAGICS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_PICKLE_SUFFIXES = (".pkl", ".pickle")  # protocols 0 and 1 have no magic
_FLATTENED_SQUARES = 25, 36, 49, 64  # narrower tables are too likely to be one body
_ROWS_TRIED = 16
_OPENS_JSON_OBJECT = re.compile(r"(\s++|(#|//)[^\n]*+|/\*.*?\*/)*+\{", re.DOTALL)


def load_body(path: FilePath) -> np.ndarray:
    """The (H, W) int32 voxel codes of the robot in a file, top row first. See `load_robot`."""
    return load_robot(path)[0]


def load_robot(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    """Read (body, connections) from a .npz, .npy, JSON, CSV or text file.

    The body is (H, W) int32, top row first, with its empty borders. The connections are (2, k),
    each link once; all side neighbours are linked if the file gives none. Nothing is unpickled.

    Raises:
        InputError: naming the file, if it is unreadable or ambiguous or its body is not valid.
    """
    cells, connections = _read_any_format(path)
    source = f"the body in {path}"
    body = check_body(cells, connections, source=source)
    return body, check_connections(body, connections, source=source)


def _read_any_format(path: FilePath) -> _UncheckedRobot:
    start = read_start(path, len(NPY_MAGIC))
    suffix = Path(path).suffix.lower()
    if start.startswith(NPY_MAGIC):
        return read_npy(path), None
    if start.startswith(ZIP_MAGIC):
        return _from_archive(path)
    if start.startswith(_PICKLE_MAGICS) or suffix in _PICKLE_SUFFIXES:
        raise InputError(
            f"{path} is a pickled file, and loading it could run code. "
            "Save the body with np.save or np.savez instead."
        )
    text = read_text(path)
    if _OPENS_JSON_OBJECT.match(text):
        return _from_json(parse_json(text, str(path)), str(path))
    grid = parse_grid(text, str(path))
    if (
        "[" not in text
        and len(grid) != len(grid[0]) in _FLATTENED_SQUARES
        and flattened_shape(grid)
    ):
        raise InputError(
            f"{path} has rows of {len(grid[0])} cells: is each a flattened body? Write a body as a"
            " grid, a row a line. If this is one wide body, write it in brackets."
        )
    return grid, None


def flattened_shape(grid: np.ndarray | list[list[float]]) -> tuple[int, int] | None:
    """The squarest (H, W), of 3 or more a side, in which most rows would be valid bodies."""
    if len(widths := {len(row) for row in grid[:_ROWS_TRIED]}) != 1:
        return None
    cells, sides = widths.pop(), range(3, MAX_BODY_SIDE + 1)
    shapes = [(h, cells // h) for h in sides if cells % h == 0 and cells // h in sides]
    for shape in sorted(shapes, key=sum):
        bodies = np.reshape(grid[:_ROWS_TRIED], (-1, *shape))
        if 2 * sum(has_actuator(body) and is_connected(body) for body in bodies) > len(bodies):
            return shape
    return None


def _from_archive(path: FilePath) -> _UncheckedRobot:
    names = list_npz(path)
    if not names:
        raise InputError(
            f"{path} is a zip archive without NumPy arrays. Unpack it; save a workbook as CSV, "
            "and a tensor with np.save."
        )
    links_name = _only_key(names, _CONNECTION_KEYS, str(path))
    # A champion starts with its body, whatever else it holds.
    body_name = "body" if names[0] == "body" else _only_key(names, _BODY_KEYS, str(path))
    if body_name is None:
        # EvoGym's scripts go by position: the body, then its links.
        unnamed = [name for name in names if name.startswith("arr_")]
        by_position = unnamed or [name for name in names if name != links_name]
        if not by_position or (not unnamed and len(names) > 2):
            raise _no_body(str(path), names)
        body_name = by_position[0]
        if links_name is None and len(by_position) > 1:
            links_name = by_position[1]
    return read_npz(path, body_name), None if links_name is None else read_npz(path, links_name)


def _from_json(document: dict[str, Any], source: str) -> _UncheckedRobot:
    # Beside the grid under "body", a "robot" may well be just its name.
    lists = [key for key, value in document.items() if isinstance(value, list)]
    body_key = _only_key(lists, _BODY_KEYS, source)
    if body_key is not None:
        links_key = _only_key(list(document), _CONNECTION_KEYS, source)
        return document[body_key], None if links_key is None else document[links_key]
    if "objects" not in document:
        raise _no_body(source, list(document))
    robots = [obj for obj in decode_objects(document, source) if has_actuator(obj.structure)]
    if not robots:
        raise InputError(
            f"{source} is a world with no actuator in any object, so it holds no robot. "
            "Use it as a world, or give the robot an actuator."
        )
    if len(robots) > 1:
        raise InputError(
            f"{source} holds several robots: {reprlib.repr([obj.name for obj in robots])}. "
            "Keep one."
        )
    return robots[0].structure, robots[0].connections


def _only_key(keys: list[str], wanted: tuple[str, ...], source: str) -> str | None:
    found = [key for key in keys if key.strip().lower() in wanted]
    if len(found) > 1:
        raise InputError(
            f"{source} has both {found[0]!r} and {found[1]!r}, and either could be meant. Keep one."
        )
    return found[0] if found else None


def _no_body(source: str, keys: list[str]) -> InputError:
    return InputError(
        f"{source} has no body among its keys {reprlib.repr(keys)}. "
        'Store the rows of voxel codes under the key "body".'
    )
