"""EvoGym's world JSON, to and from plain arrays.

A file numbers the cell (x, y) as y * grid_width + x, with y = 0 the *bottom* row.
"""

import heapq
import reprlib
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import Any, NamedTuple

import numpy as np

from evogym_physics.errors import InputError
from evogym_physics.world.links import cells_of_each_piece
from evogym_physics.world.reading import FilePath, parse_json, read_text
from evogym_physics.world.voxels import EMPTY, MAX_WORLD_CELLS, MAX_WORLD_SIDE, SLOPE_TYPES

# Objects are stored as dense rectangles, so a few far-flung cells could otherwise fill memory.
_MAX_RECTANGLE_AREA = MAX_WORLD_SIDE**2


class ObjectRecord(NamedTuple):
    """One object, in the order of the arguments of `EvoWorld.add_from_array`."""

    name: str
    structure: np.ndarray  # (H, W), top row first
    x: int  # of the lower-left entry
    y: int
    connections: np.ndarray  # (2, k), flat indices into `structure`


def read_objects(path: FilePath) -> list[ObjectRecord]:
    """The objects of a world file, in file order, each cropped to its cells."""
    return decode_objects(parse_json(read_text(path), str(path)), str(path))


def decode_objects(document: Any, source: str) -> list[ObjectRecord]:
    """The objects of a parsed world file."""
    _require_keys(document, ("grid_width", "grid_height", "objects"), source)
    width = _whole_number(document["grid_width"], f"{source}: grid_width", 1, MAX_WORLD_SIDE)
    # Like EvoGym, make no use of the height: files exist whose cells lie above it.
    _whole_number(document["grid_height"], f"{source}: grid_height", 0, MAX_WORLD_SIDE)
    if not isinstance(document["objects"], dict):
        raise InputError(f'{source}: "objects" is not a map. Write it as {{"name": {{...}}}}.')

    records = []
    cell_count = area = 0
    for name, fields in document["objects"].items():
        where = f"{source}: object {name!r}"
        _check_fields(fields, where)
        cell_count += len(fields["indices"])
        if cell_count > MAX_WORLD_CELLS:
            raise InputError(
                f"{source} is too large: it has over {MAX_WORLD_CELLS} cells. Use a smaller world."
            )
        codes = _decode_cells(fields, width, where)
        y, x = np.divmod(list(codes), width)
        area += int((np.ptp(y) + 1) * (np.ptp(x) + 1))
        if area > _MAX_RECTANGLE_AREA:
            raise InputError(
                f"{source} is too large: the rectangles around its objects add up to over "
                f"{_MAX_RECTANGLE_AREA} cells. Split objects whose cells lie far apart."
            )
        links = _decode_links(fields["neighbors"], codes, width, where)
        records.append(_crop(name, codes, links, width))
    return records


def encode_world(records: Sequence[ObjectRecord], width: int, height: int) -> dict[str, Any]:
    """The JSON document of a world, its objects in an order that EvoGym accepts."""
    ordered, tangled = _evogym_order(records)
    objects = {record.name: _encode_object(record, width) for record in ordered + tangled}
    return {"grid_width": width, "grid_height": height, "objects": objects}


def encode_for_evogym(records: Sequence[ObjectRecord], width: int, height: int) -> dict[str, Any]:
    """The same, of objects in one piece each, but sure to load there."""
    if tangled := _evogym_order(records)[1]:
        raise InputError(
            f"among the objects {reprlib.repr([record.name for record in tangled])}, some reach"
            " into each other's rectangles, which EvoGym refuses. Draw them as one object, or cut"
            " one in two."
        )
    document = encode_world(records, width, height)
    for fields in document["objects"].values():
        if len(indices := fields["indices"]) == 1:
            # Given no link at all, EvoGym reads one from uninitialised memory, and may crash.
            fields["neighbors"] = {str(indices[0]): indices}
    return document


def in_pieces(records: Sequence[ObjectRecord], width: int) -> list[ObjectRecord]:
    """An object for each group of linked cells. Later pieces of `ground` are `ground_2` and on."""
    taken, pieces = {record.name for record in records}, []
    for record in records:
        fields, numbered = _encode_object(record, width), (f"{record.name}_{n}" for n in count(2))
        names = chain([record.name], (name for name in numbered if name not in taken))
        index_of = dict(zip(np.flatnonzero(record.structure), fields["indices"], strict=True))
        for cells in cells_of_each_piece(record.structure, record.connections):
            codes = {index_of[cell]: record.structure.flat[cell] for cell in cells}
            links = [(index, other) for index in codes for other in fields["neighbors"][str(index)]]
            pieces.append(_crop(next(names), codes, np.array(links, int).reshape(-1, 2).T, width))
            taken.add(pieces[-1].name)
    return pieces


def _require_keys(mapping: Any, keys: tuple[str, ...], where: str) -> None:
    for key in keys:
        if not isinstance(mapping, dict) or key not in mapping:
            raise InputError(
                f'{where} has no "{key}". EvoGym\'s world format needs {", ".join(keys)} here.'
            )


def _check_fields(fields: Any, where: str) -> None:
    _require_keys(fields, ("indices", "types", "neighbors"), where)
    for key, kind, word in (
        ("indices", list, "list"),
        ("types", list, "list"),
        ("neighbors", dict, "map from each index to a list of indices"),
    ):
        if not isinstance(fields[key], kind):
            raise InputError(f'{where} has "{key}" of the wrong kind. Make it a {word}.')
    if len(fields["indices"]) != len(fields["types"]):
        raise InputError(
            f"{where} has {len(fields['indices'])} indices and {len(fields['types'])} types. "
            "Give one type for each index."
        )


def _whole_number(value: Any, what: str, lowest: int, highest: int) -> int:
    if type(value) not in (int, float) or not lowest <= value <= highest or value != int(value):
        raise InputError(
            f"{what} is {reprlib.repr(value)}. Use a whole number from {lowest} to {highest}."
        )
    return int(value)


def _decode_cells(fields: dict[str, Any], width: int, where: str) -> dict[int, int]:
    """The voxel code at each index."""
    codes: dict[int, int] = {}
    index_label = f"{where}: an index (a world has at most {MAX_WORLD_SIDE} rows)"
    for entry, code in zip(fields["indices"], fields["types"], strict=True):
        index = _whole_number(entry, index_label, 0, width * MAX_WORLD_SIDE - 1)
        if index in codes:
            raise InputError(f"{where} lists the index {index} twice. Remove one.")
        codes[index] = _whole_number(code, f"{where}: the type of {index}", 0, max(SLOPE_TYPES))
    if not any(codes.values()):
        raise InputError(f"{where} has no voxels. Give it some, or remove it.")
    return codes


def _decode_links(
    neighbors: dict[str, Any], codes: dict[int, int], width: int, where: str
) -> np.ndarray:
    """(2, k) pairs of the file's indices."""
    links = []
    for index, code in codes.items():
        others = neighbors.get(str(index))
        if not isinstance(others, list):
            raise InputError(
                f'{where} has no list of "neighbors" for the index {index}. '
                "Add one; a cell without links has []."
            )
        for other in others:
            if type(other) not in (int, float) or other not in codes:
                raise InputError(
                    f"{where} links {index} to {reprlib.repr(other)}, which is not one of its "
                    "indices. Remove the link, or add the cell."
                )
            if other == index or EMPTY in (code, codes[other]):
                continue  # EvoGym loads such links, and they hold nothing
            if abs(index // width - other // width) + abs(index % width - other % width) != 1:
                raise InputError(
                    f"{where} links {index} to {other}, but in a grid {width} wide they do not "
                    "share a side. Correct grid_width, or remove the link."
                )
            links.append((index, other))
    if len(neighbors) > len(codes):
        extra = min(neighbors.keys() - map(str, codes))
        raise InputError(
            f'{where} has "neighbors" for {extra!r}, which is not one of its indices. '
            "Remove the entry, or add the cell."
        )
    return np.array(links, dtype=np.int64).reshape(-1, 2).T


def _crop(name: str, codes: dict[int, int], links: np.ndarray, width: int) -> ObjectRecord:
    y, x = np.divmod(list(codes), width)
    top, left = y.max(), x.min()
    structure = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), dtype=np.int32)
    structure[top - y, x - left] = list(codes.values())
    link_y, link_x = np.divmod(links, width)
    connections = (top - link_y) * structure.shape[1] + link_x - left
    return ObjectRecord(name, structure, int(left), int(y.min()), connections)


def _world_cells(record: ObjectRecord, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """World x and y of flat indices into the record's structure."""
    height, width = record.structure.shape
    row, column = np.divmod(flat, width)
    return record.x + column, record.y + height - 1 - row


def _encode_object(record: ObjectRecord, width: int) -> dict[str, Any]:
    cells = np.flatnonzero(record.structure)
    x, y = _world_cells(record, cells)
    indices = (y * width + x).tolist()
    neighbors: dict[str, list[int]] = {str(index): [] for index in indices}
    x, y = _world_cells(record, record.connections)
    for first, second in (y * width + x).T.tolist():
        neighbors[str(first)].append(second)
        neighbors[str(second)].append(first)
    types = record.structure.ravel()[cells].tolist()
    return {"indices": indices, "types": types, "neighbors": neighbors}


def _evogym_order(records: Sequence[ObjectRecord]) -> tuple[list[ObjectRecord], list[ObjectRecord]]:
    """Put each object before those that lie in its rectangle, and otherwise keep the order.

    EvoGym refuses an object whose rectangle covers a cell of an earlier one: a box must follow the
    pit that it sits in. Objects that reach into each other's rectangles have no such order, and
    are listed apart.
    """
    if not records:
        return [], []
    cells = [_world_cells(record, np.flatnonzero(record.structure)) for record in records]
    all_x, all_y = np.concatenate(cells, axis=1)
    owner = np.repeat(np.arange(len(records)), [len(x) for x, _ in cells])
    enclosed = []
    waits_for = np.zeros(len(records), dtype=int)
    for number, (x, y) in enumerate(cells):
        inside = (x.min() <= all_x) & (all_x <= x.max()) & (y.min() <= all_y) & (all_y <= y.max())
        enclosed.append(np.unique(owner[inside & (owner != number)]))
        waits_for[enclosed[-1]] += 1

    order = []
    ready = np.flatnonzero(waits_for == 0).tolist()
    while ready:
        order.append(heapq.heappop(ready))
        for other in enclosed[order[-1]].tolist():
            waits_for[other] -= 1
            if waits_for[other] == 0:
                heapq.heappush(ready, other)
    return [records[n] for n in order], list(compress(records, waits_for))
