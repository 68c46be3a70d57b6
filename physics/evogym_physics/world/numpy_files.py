"""Small arrays out of .npy and .npz files.

`np.load` allocates whatever a header claims and inflates whatever an archive holds. Here no more
than a fixed number of bytes is read for an array, and nothing is ever unpickled.
"""

import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from evogym_physics.errors import InputError
from evogym_physics.world.reading import FilePath, read_start
from evogym_physics.world.voxels import MAX_BODY_SIDE

NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = b"PK"

# The largest body's links, listed from both ends, take a quarter of this.
_MAX_ARRAY_BYTES = 2**20
# A champion also holds its actions and its controller, which are not read here.
_MAX_ARCHIVE_BYTES = 256 * 2**20
_DAMAGED = "is truncated or damaged. Copy or save it again."
# What NumPy's header parser and zipfile raise when they are given noise.
_HEADER_ERRORS = (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_npy(path: FilePath) -> np.ndarray:
    return _parse_npy(read_start(path, _MAX_ARRAY_BYTES), str(path))


def list_npz(path: FilePath) -> list[str]:
    """The names of an archive's arrays, in the order in which they were saved."""
    with _open_archive(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]


def read_npz(path: FilePath, name: str) -> np.ndarray:
    """One array of an archive."""
    with _open_archive(path) as archive:
        member = archive.getinfo(f"{name}.npy")
        # zipfile cannot stop the other methods from inflating everything at once.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path} is compressed in a way that NumPy never uses. Use np.savez.")
        with archive.open(member) as stream:
            return _parse_npy(stream.read(_MAX_ARRAY_BYTES), f"{path} (array {name!r})")


@contextmanager
def _open_archive(path: FilePath) -> Iterator[zipfile.ZipFile]:
    if Path(path).stat().st_size > _MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{path} is too large: over {_MAX_ARCHIVE_BYTES // 2**20} MiB. "
            "Save the body in a file of its own."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except _ZIP_ERRORS:
        raise InputError(f"{path} {_DAMAGED}") from None


def _parse_npy(data: bytes, source: str) -> np.ndarray:
    stream = io.BytesIO(data)
    try:
        if npy_format.read_magic(stream) == (1, 0):
            shape, by_column, dtype = npy_format.read_array_header_1_0(stream)
        else:
            shape, by_column, dtype = npy_format.read_array_header_2_0(stream)
    except _HEADER_ERRORS:
        raise InputError(f"{source} {_DAMAGED}") from None
    if dtype.hasobject:
        raise InputError(
            f"{source} holds pickled Python objects (None and ragged lists are saved that way). "
            "Loading them could run code. Save plain arrays of numbers only."
        )
    count = math.prod(shape)
    if stream.tell() + count * dtype.itemsize > _MAX_ARRAY_BYTES:
        raise InputError(
            f"{source} is too large: it has shape {shape}. "
            f"Save one body, of at most {MAX_BODY_SIDE} cells a side."
        )
    try:
        array = np.frombuffer(data, dtype, offset=stream.tell(), count=count)
        array = array.reshape(shape, order="F" if by_column else "C")
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{source} {_DAMAGED}") from None
    rest = data[stream.tell() + array.nbytes :]
    if rest.startswith(NPY_MAGIC):
        raise InputError(f"{source} holds several arrays, one after another. Use np.savez.")
    if rest:
        raise InputError(f"{source} {_DAMAGED}")
    return array
