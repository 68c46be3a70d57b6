"""archive.csv, as a grid over its first two descriptors, and front.csv."""

from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_search.files.tables import RESTORE, read_table

_MOST_BINS = 2048  # along one descriptor: a bin needs a pixel


class Descriptor(NamedTuple):
    name: str
    bins: np.ndarray  # (cells,) int
    values: np.ndarray  # (cells,)


@dataclass(frozen=True)
class Archive:
    """The fittest occupant of each cell of the map."""

    mapped: list[Descriptor]  # one or two
    unmapped: list[str]  # the names of any further descriptors
    fitness: np.ndarray  # (cells,)
    bodies: np.ndarray  # (cells,) of str
    occupied: int  # cells, over all the descriptors
    ids: np.ndarray  # (cells,); -1 if the file has none


class Front(NamedTuple):
    ids: np.ndarray
    objectives: np.ndarray  # (robots, two or more)
    bodies: np.ndarray  # of str


def read_archive(path: Path) -> Archive | None:
    """None if it is still empty."""
    table = read_table(path, ("fitness", "body"))
    if table is None:
        return None
    names = [column.removeprefix("bin:") for column in table.cells if column.startswith("bin:")]
    values = {
        column.removeprefix("value:") for column in table.cells if column.startswith("value:")
    }
    if not names or set(names) != values:
        raise InputError(
            f"{path} needs the columns bin:NAME and value:NAME for each descriptor. {RESTORE}"
        )
    bins = np.array([table.counts(f"bin:{name}") for name in names[:2]])
    if bins.max() >= _MOST_BINS:
        axis, row = np.argwhere(bins >= _MOST_BINS)[0]
        raise table.refusal(f"bin:{names[axis]}", row, f"below {_MOST_BINS}, the most on a map")
    fitness, bodies = table.numbers("fitness"), table.bodies("body")
    ids = table.counts("id").astype(int) if "id" in table.cells else np.full(len(bodies), -1)

    fittest_first = np.argsort(-fitness, kind="stable")
    rows = fittest_first[np.unique(bins[:, fittest_first], axis=1, return_index=True)[1]]
    mapped = [
        Descriptor(name, along[rows].astype(int), table.numbers(f"value:{name}")[rows])
        for name, along in zip(names, bins, strict=False)
    ]
    return Archive(mapped, names[2:], fitness[rows], bodies[rows], len(bodies), ids[rows])


def read_front(path: Path) -> Front | None:
    """None if it is still empty."""
    if (table := read_table(path, ("id", "objective_0", "objective_1", "body"))) is None:
        return None
    columns = takewhile(table.cells.__contains__, (f"objective_{index}" for index in count()))
    objectives = np.column_stack([table.finite_numbers(name) for name in columns])
    return Front(table.counts("id").astype(int), objectives, table.bodies("body"))
