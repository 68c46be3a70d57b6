"""Reads the benchmark's terrain from scenes.txt, which explains its own notation."""

from functools import cache
from importlib.resources import files

import numpy as np

from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.voxels import FIXED, RIGID, SOFT

_MATERIALS = {"R": RIGID, "S": SOFT, "F": FIXED}


@cache
def _scenes() -> dict[str, dict[str, list[str]]]:
    """For each task id, the words that describe each object."""
    scenes: dict[str, dict[str, list[str]]] = {}
    objects: dict[str, list[str]] = {}
    for line in (files(__package__) / "scenes.txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        first, *words = line.split()
        if not line.startswith(" "):
            objects = {}
            scenes |= dict.fromkeys([first, *words], objects)
        elif first == "+":
            objects[next(reversed(objects))] += words
        else:
            objects[first.removesuffix(":")] = words
    return scenes


def _span(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def _cells(words: list[str]) -> np.ndarray:
    """(cells, 3): column, row and material."""
    cells = []
    for word in words:
        if word in _MATERIALS:
            material = _MATERIALS[word]
        else:
            columns, rows = map(_span, word.split("/"))
            cells += [(column, row, material) for column in columns for row in rows]
    return np.array(cells)


def load_scene(task_id: str) -> EvoWorld:
    world = EvoWorld()
    for name, words in _scenes()[task_id].items():
        column, row, material = _cells(words).T
        structure = np.zeros((np.ptp(row) + 1, np.ptp(column) + 1), int)
        structure[row.max() - row, column - column.min()] = material
        world.add_from_array(name, structure, column.min(), row.min())
    return world
