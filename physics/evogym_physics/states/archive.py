"""A trajectory's file: a versioned .npz of plain arrays."""

from collections.abc import Mapping

import numpy as np

from evogym_physics.errors import InputError
from evogym_physics.storage import check_version, read_arrays, write_arrays
from evogym_physics.world.reading import FilePath

FORMAT = "evogym-trajectory"
VERSION = 1

REMEDY = "Give a file that Trajectory.save wrote."


def write_archive(path: FilePath, arrays: Mapping[str, np.ndarray]) -> None:
    write_arrays(path, {"format": FORMAT, "version": VERSION, **arrays})


def read_archive(path: FilePath) -> dict[str, np.ndarray]:
    arrays = read_arrays(path, REMEDY)
    if "format" not in arrays or arrays.pop("format").tolist() != FORMAT:
        held = ", ".join(list(arrays)[:5]) or "no arrays"
        raise InputError(f"{path} is not a trajectory: it holds {held}. {REMEDY}")
    check_version(path, arrays.pop("version", None), VERSION, REMEDY)
    return arrays
