"""Our own files: written atomically, and read without running or trusting anything in them."""

import math
import os
import tokenize
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from evogym_physics.errors import InputError
from evogym_physics.world.body_files import flattened_shape
from evogym_physics.world.numpy_files import ZIP_MAGIC
from evogym_physics.world.reading import FilePath, parse_json, read_start, read_text
from evogym_physics.world.text_grid import parse_grid

__all__ = [
    "DamagedFileError",
    "array_shapes",
    "check_version",
    "flattened_shape",
    "parse_grid",
    "parse_json",
    "read_arrays",
    "read_start",
    "read_text",
    "replacing",
    "write_arrays",
]

# Unpacked. A trajectory of 500 steps on a 5×5 grid takes 2 MB.
MAX_BYTES = 2 * 2**30
_LONGEST_EMPTY = 2**24

_PICKLE_MAGIC = b"\x80"
# What zipfile and NumPy's header parser raise when they are given noise.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError),
)


class DamagedFileError(InputError):
    """The file is there, but is not what was written."""


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once all of it is on the disk."""
    target = Path(path)
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w+b") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}. Give another path, or make room."
        ) from None


def write_arrays(path: FilePath, arrays: Mapping[str, Any], *, compress: bool = True) -> None:
    """An .npz, with the arrays in this order."""
    entries: dict[str, Any] = {name: np.asarray(value) for name, value in arrays.items()}
    if sum(array.nbytes for array in entries.values()) > MAX_BYTES:
        raise InputError(f"{path} would hold over {MAX_BYTES} bytes. Save less in each file.")
    with replacing(path) as stream:
        (np.savez_compressed if compress else np.savez)(stream, allow_pickle=False, **entries)


def read_arrays(path: FilePath, remedy: str, most_bytes: int = MAX_BYTES) -> dict[str, np.ndarray]:
    """Unlike `np.load`, this checks every declared size before it allocates anything."""
    with _opened(path, remedy) as archive:
        members = _members(archive)
        if sum(member.file_size for member in members.values()) > most_bytes + 2**20:  # headers
            raise InputError(
                f"{path} is too large: it unpacks to over {most_bytes // 2**20:,} MiB. {remedy}"
            )
        for member in members.values():
            _shape(archive, member, path, remedy)
        return {name: _read_array(archive, member) for name, member in members.items()}


def array_shapes(path: FilePath, remedy: str) -> dict[str, tuple[int, ...]]:
    """Of the arrays in an .npz, none of which is unpacked."""
    with _opened(path, remedy) as archive:
        return {name: _shape(archive, m, path, remedy) for name, m in _members(archive).items()}


def check_version(path: FilePath, found: Any, newest: int, remedy: str) -> None:
    version = np.asarray(found).tolist()
    if not isinstance(version, int) or version < 1:
        raise DamagedFileError(f"{path} has no valid format version. {remedy}")
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {newest}."
            " Upgrade evogym-search."
        )


@contextmanager
def _opened(path: FilePath, remedy: str) -> Iterator[zipfile.ZipFile]:
    start = read_start(path, len(ZIP_MAGIC))
    if start.startswith(_PICKLE_MAGIC):
        raise DamagedFileError(f"{path} is a pickle, and loading it could run code. {remedy}")
    if not ZIP_MAGIC.startswith(start):
        raise DamagedFileError(f"{path} is not an .npz archive. {remedy}")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except _DAMAGE:
        raise DamagedFileError(f"{path} is truncated or damaged. Copy or save it again.") from None


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    return {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}


def _shape(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: FilePath, remedy: str
) -> tuple[int, ...]:
    # zipfile cannot stop the other methods from inflating everything at once.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DamagedFileError(f"{path} is compressed in a way that NumPy never uses. {remedy}")
    with archive.open(member) as stream:
        if npy_format.read_magic(stream) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(stream)
        if dtype.hasobject:
            raise InputError(
                f"{path} holds pickled Python objects, in {member.filename}, and loading them"
                f" could run code. {remedy}"
            )
        if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError("the header does not match the data")
    # These take no bytes, whatever their length, and yet someone would go through their rows.
    if 0 in (*shape, dtype.itemsize) and math.prod(filter(None, shape)) > _LONGEST_EMPTY:
        raise ValueError("the header is no real array's")
    return shape


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return npy_format.read_array(stream, allow_pickle=False)
