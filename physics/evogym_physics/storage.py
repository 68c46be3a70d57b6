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
from evogym_physics.world.numpy_files import ZIP_MAGIC
from evogym_physics.world.reading import FilePath, parse_json, read_start, read_text
from evogym_physics.world.text_grid import parse_grid

__all__ = [
    "DamagedFileError",
    "check_version",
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


def write_arrays(path: FilePath, arrays: Mapping[str, Any]) -> None:
    """An .npz, with the arrays in this order."""
    entries: dict[str, Any] = {name: np.asarray(value) for name, value in arrays.items()}
    if sum(array.nbytes for array in entries.values()) > MAX_BYTES:
        raise InputError(f"{path} would hold over {MAX_BYTES} bytes. Save less in each file.")
    with replacing(path) as stream:
        np.savez_compressed(stream, allow_pickle=False, **entries)


def read_arrays(path: FilePath, remedy: str) -> dict[str, np.ndarray]:
    """Unlike `np.load`, this believes no header about an array's size."""
    start = read_start(path, len(ZIP_MAGIC))
    if start.startswith(_PICKLE_MAGIC):
        raise DamagedFileError(f"{path} is a pickle, and loading it could run code. {remedy}")
    if not ZIP_MAGIC.startswith(start):
        raise DamagedFileError(f"{path} is not an .npz archive. {remedy}")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [info for info in archive.infolist() if info.filename.endswith(".npy")]
            if sum(member.file_size for member in members) > MAX_BYTES + 2**20:  # with headers
                raise InputError(f"{path} is too large: it unpacks to over 2 GiB. {remedy}")
            return {
                member.filename.removesuffix(".npy"): _read_array(archive, member, path, remedy)
                for member in members
            }
    except InputError:
        raise
    except _DAMAGE:
        raise DamagedFileError(f"{path} is truncated or damaged. Copy or save it again.") from None


def check_version(path: FilePath, found: Any, newest: int, remedy: str) -> None:
    version = np.asarray(found).tolist()
    if not isinstance(version, int) or version < 1:
        raise DamagedFileError(f"{path} has no valid format version. {remedy}")
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {newest}."
            " Upgrade evogym-search."
        )


def _read_array(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: FilePath, remedy: str
) -> np.ndarray:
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
        stream.seek(0)
        return npy_format.read_array(stream, allow_pickle=False)
