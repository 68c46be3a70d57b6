"""Versioned .npz files, written atomically and read without running anything."""

import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import jax
import numpy as np

from evogym_physics import InputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once all of it is on the disk."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_archive(path: Path, arrays: dict[str, Any], version: int) -> None:
    with replacing(path) as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays, format_version=version)


class DamagedFileError(InputError):
    pass


def check_version(path: Path, found: Any, version: int) -> None:
    if np.ndim(found) != 0 or np.asarray(found).dtype.kind not in "iu":
        raise DamagedFileError(f"{path} has no format version, so evogym-search did not write it.")
    if found > version:
        raise InputError(
            f"{path} has format version {found}, and this evogym-search reads up to {version}."
            " Upgrade it."
        )


def read_archive(path: Path, version: int) -> dict[str, np.ndarray]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            arrays = {name: np.asarray(array) for name, array in archive.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, MemoryError):
        raise DamagedFileError(
            f"{path} is truncated, damaged, or not an .npz of plain arrays. Copy it again."
        ) from None
    check_version(path, arrays.get("format_version"), version)
    return arrays


def flatten(prefix: str, tree: Any) -> dict[str, Any]:
    """A pytree's leaves, under names such as "controller/phase"."""
    return {
        f"{prefix}/{jax.tree_util.keystr(path, simple=True, separator='/')}": leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def unflatten(prefix: str, template: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The inverse of `flatten`. Raises KeyError for a leaf that is missing or of another shape."""
    leaves = []
    for name, leaf in flatten(prefix, template).items():
        if (arrays[name].shape, arrays[name].dtype) != (leaf.shape, leaf.dtype):
            raise KeyError(name)
        leaves.append(arrays[name])
    return jax.tree.unflatten(jax.tree.structure(template), leaves)
