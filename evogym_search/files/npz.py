"""Our versioned .npz files, which hold nested dicts of arrays."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from evogym_physics import storage
from evogym_search import trees

# Unpacked: of one robot, one policy, or a set of bodies without controllers.
MOST_PLAIN_BYTES = 2**28

_REMEDY = "Give a file that evogym-search wrote."


def write_tree(path: Path, tree: dict[str, Any], version: int, compress: bool = True) -> None:
    """The top-level entries keep their order."""
    arrays = {k: v for name, node in tree.items() for k, v in trees.flatten({name: node}).items()}
    storage.write_arrays(path, arrays | {"format_version": version}, compress=compress)


def read_tree(path: Path, version: int, most_bytes: int = storage.MAX_BYTES) -> dict[str, Any]:
    arrays = storage.read_arrays(path, _REMEDY, most_bytes)
    storage.check_version(path, arrays.pop("format_version", None), version, _REMEDY)
    try:
        return trees.nest(arrays)
    except (AttributeError, IndexError, TypeError):
        raise storage.DamagedFileError(f"{path} holds clashing names. {_REMEDY}") from None


def to_bytes(tree: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **trees.flatten(tree))
    return stream.getvalue()


def from_bytes(data: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(data)) as archive:
        return trees.nest(archive)
