"""A trajectory's file: a versioned .npz of plain arrays. A reader never sees half of one."""

import math
import os
import tokenize
import uuid
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from evogym_physics.errors import InputError
from evogym_physics.world.numpy_files import ZIP_MAGIC
from evogym_physics.world.reading import FilePath, read_start

FORMAT = "evogym-trajectory"
VERSION = 1

# Unpacked. An episode of 500 steps on a 5×5 grid takes 2 MB.
MAX_BYTES = 2 * 2**30

REMEDY = "Give a file that Trajectory.save wrote."
_PICKLE_MAGIC = b"\x80"
# What zipfile and NumPy's header parser raise when they are given noise.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError),
)


def write_archive(path: FilePath, arrays: Mapping[str, np.ndarray]) -> None:
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise InputError(f"{path} would hold over {MAX_BYTES} bytes. Save fewer episodes in each.")
    target = Path(path)
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    entries: dict[str, Any] = {"format": FORMAT, "version": VERSION, **arrays}
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                np.savez_compressed(stream, **entries)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Give another path.") from None


def read_archive(path: FilePath) -> dict[str, np.ndarray]:
    """The arrays that were written. Unlike `np.load`, it believes no header about their size."""
    start = read_start(path, len(ZIP_MAGIC))
    if start.startswith(_PICKLE_MAGIC):
        raise InputError(f"{path} is a pickle, and loading it could run code. {REMEDY}")
    if not ZIP_MAGIC.startswith(start):
        raise InputError(f"{path} is not a trajectory: it is not an .npz archive. {REMEDY}")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [info for info in archive.infolist() if info.filename.endswith(".npy")]
            if sum(member.file_size for member in members) > MAX_BYTES + 2**20:  # with headers
                raise InputError(f"{path} is too large: it unpacks to over 2 GiB. {REMEDY}")
            arrays = {
                member.filename.removesuffix(".npy"): _read_array(archive, member, path)
                for member in members
            }
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path} is truncated or damaged. Copy or save it again.") from None

    if "format" not in arrays or arrays.pop("format").tolist() != FORMAT:
        held = ", ".join(list(arrays)[:5]) or "no arrays"
        raise InputError(f"{path} is not a trajectory: it holds {held}. {REMEDY}")
    version = arrays.pop("version", np.array(None)).tolist()
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no valid format version. {REMEDY}")
    if version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {VERSION}."
            " Upgrade evogym-search."
        )
    return arrays


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: FilePath) -> np.ndarray:
    # zipfile cannot stop the other methods from inflating everything at once.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{path} is compressed in a way that NumPy never uses. {REMEDY}")
    with archive.open(member) as stream:
        if npy_format.read_magic(stream) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(stream)
        if dtype.hasobject:
            raise InputError(
                f"{path} holds pickled Python objects, in {member.filename}, and loading them"
                f" could run code. {REMEDY}"
            )
        if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError("the header does not match the data")
        stream.seek(0)
        return npy_format.read_array(stream, allow_pickle=False)
