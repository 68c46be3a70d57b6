"""The team kernel's host library, which launches it on a GPU or runs its source on the CPU."""

import ctypes
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evogym_physics.engine.gpu import GpuError
from evogym_physics.engine.libraries import open_library
from evogym_physics.engine.plan import KernelTables, SlotTables


class Needs(NamedTuple):
    """What one world's team takes."""

    threads: int
    memory: int  # bytes: of shared memory if they fit, else of scratch
    first_step_memory: int  # bytes of scratch


@cache
def team_library() -> ctypes.CDLL | None:
    return open_library("team")


def built_library() -> ctypes.CDLL:
    if (library := team_library()) is None:
        raise GpuError("its launcher is not built, which takes a C++ compiler at the install")
    return library


def library_path() -> Path:
    return Path(built_library()._name)


def source_folder() -> Path:
    """Installed with the library, so that the two agree on the layout of a launch."""
    return library_path().with_name("team_source")


def needs_of(tables: KernelTables | SlotTables) -> Needs:
    """For the tables of one world."""
    rows = (t.shape[0] for t in (tables.points, tables.springs, tables.rigid_sides, tables.cells))
    needs = (ctypes.c_int64 * 3)()
    built_library().evogym_needs((ctypes.c_int32 * 4)(*rows), needs)
    threads, in_float32, in_float64 = needs
    if isinstance(tables, SlotTables):
        return Needs(threads, in_float32, in_float64)
    return Needs(threads, in_float64, 0)
