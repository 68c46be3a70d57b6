"""A drawing as EvoGym's files, with jax-evogym's `metadata`, and back."""

import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.studio.drawing import Cell, Drawing, world_of
from evogym_search.studio.wire import Message, field

_OF_THE_WORLD = "grid_width", "grid_height", "objects"
_OF_AN_OBJECT = "indices", "types", "neighbors"


def _cell(value: Any) -> Cell | None:
    pair = [value.get("x"), value.get("y")] if isinstance(value, dict) else value
    if not isinstance(pair, list) or len(pair) != 2:
        return None
    is_cell = all(side in range(ep.MAX_WORLD_SIDE) for side in pair)
    return (int(pair[0]), int(pair[1])) if is_cell else None


def _metadata_of(document: Message | None) -> Message:
    metadata = (document or {}).get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _understood(metadata: Message) -> Message:
    return {
        "spawn": _cell(metadata.get("spawn")),
        "target": _cell(metadata.get("target")),
        "direction": "left" if metadata.get("direction") in ("left", -1) else "right",
        "mirror_enabled": metadata.get("mirror_enabled") is True,
    }


def _without(entries: Message, keys: Collection[str]) -> Message:
    return {key: value for key, value in entries.items() if key not in keys}


def _unread_text(document: Message) -> str:
    objects = {name: _without(obj, _OF_AN_OBJECT) for name, obj in document["objects"].items()}
    return json.dumps(_without(document, _OF_THE_WORLD) | {"objects": objects})


def _unread_of(drawing: Drawing) -> Message | None:
    if drawing.unread is None:
        return None
    unread = ep.storage.parse_json(drawing.unread, "the request's unread")
    objects = field(unread, "objects", dict)
    return unread | {"objects": {name: field(objects, name, dict) for name in objects}}


def read_world(path: Path) -> Drawing:
    document = ep.storage.parse_json(ep.storage.read_text(path), str(path))
    world = ep.EvoWorld.from_json_dict(document, source=str(path))
    known = _understood(_metadata_of(document))
    return Drawing(
        objects=list(world.objects.values()),
        size=(int(document["grid_width"]), int(document["grid_height"])),
        mirror=known.pop("mirror_enabled"),
        unread=_unread_text(document),
        **known,
    )


def _changed_metadata(drawing: Drawing, unread: Message | None) -> Message:
    """All of it for a new drawing. A file's own stays as it was spelled, until it is edited."""
    now = {
        "spawn": drawing.spawn,
        "target": drawing.target,
        "direction": drawing.direction,
        "mirror_enabled": drawing.mirror,
    }
    before = None if unread is None else _understood(_metadata_of(unread))
    return {
        key: dict(zip("xy", value, strict=True)) if isinstance(value, tuple) else value
        for key, value in now.items()
        if before is None or before[key] != value
    }


def world_json(drawing: Drawing, with_robot: bool) -> bytes:
    world = world_of(drawing.objects if with_robot else drawing.terrain)
    width, height = np.maximum(world.grid_size, drawing.size).tolist()
    world.grid_size = width, height
    document, unread = world.to_json_dict(), _unread_of(drawing)
    if unread is not None:
        document |= _without(unread, _OF_THE_WORLD)
        for name, obj in document["objects"].items():
            obj |= _without(unread["objects"].get(name, {}), _OF_AN_OBJECT)
    if changed := _changed_metadata(drawing, unread):
        document["metadata"] = _metadata_of(unread) | changed
    return json.dumps(document).encode() + b"\n"


def robot_npz(robot: ep.WorldObject) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, robot.get_structure(), robot.get_connections())
    return stream.getvalue()
