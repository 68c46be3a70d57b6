"""A drawing as EvoGym's files, with jax-evogym's `metadata`, and back."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.studio.drawing import Cell, Drawing, world_of
from evogym_search.studio.wire import Message

_OF_THE_WORLD = "grid_width", "grid_height", "objects"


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


def read_world(path: Path) -> Drawing:
    document = ep.storage.parse_json(ep.storage.read_text(path), str(path))
    world = ep.EvoWorld.from_json_dict(document, source=str(path))
    known = _understood(_metadata_of(document))
    return Drawing(
        objects=list(world.objects.values()),
        size=(int(document["grid_width"]), int(document["grid_height"])),
        mirror=known.pop("mirror_enabled"),
        unread={key: value for key, value in document.items() if key not in _OF_THE_WORLD},
        **known,
    )


def _changed_metadata(drawing: Drawing) -> Message:
    """All of it for a new drawing. A file's own stays as it was spelled, until it is edited."""
    now = {
        "spawn": drawing.spawn,
        "target": drawing.target,
        "direction": drawing.direction,
        "mirror_enabled": drawing.mirror,
    }
    before = None if drawing.unread is None else _understood(_metadata_of(drawing.unread))
    return {
        key: dict(zip("xy", value, strict=True)) if isinstance(value, tuple) else value
        for key, value in now.items()
        if before is None or before[key] != value
    }


def world_json(drawing: Drawing, with_robot: bool) -> bytes:
    world = world_of(drawing.objects if with_robot else drawing.terrain)
    width, height = np.maximum(world.grid_size, drawing.size).tolist()
    world.grid_size = width, height
    document = world.to_json_dict()
    document |= {key: value for key, value in (drawing.unread or {}).items() if key not in document}
    if changed := _changed_metadata(drawing):
        document["metadata"] = _metadata_of(drawing.unread) | changed
    return json.dumps(document).encode() + b"\n"


def robot_npz(robot: ep.WorldObject) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, robot.get_structure(), robot.get_connections())
    return stream.getvalue()
