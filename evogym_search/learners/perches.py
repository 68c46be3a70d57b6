"""Other places than the spawn at which a training episode may begin."""

import numpy as np

import evogym_physics as ep

Perches = tuple[tuple[float, float], ...]  # each as a shift from the spawn, in world units


def perches_of(task: ep.Task, grid: tuple[int, ...], reach: int) -> Perches:
    """For each column within `reach` cells of the spawn, the nearest level that a body fits on.

    It must be free in all of the task's worlds, and have something under its middle.
    """
    (height, width), (spawn_x, spawn_y) = grid, task.spawn
    rows, columns = np.max([world.grid.shape for world in task.worlds], axis=0)
    filled = np.zeros((len(task.worlds), rows + height, columns), bool)
    for layer, world in zip(filled, task.worlds, strict=True):
        layer[np.nonzero(world.grid)] = True
    is_taken, is_firm = filled.any(axis=0), filled.all(axis=0)
    perches = []
    for x in range(max(spawn_x - reach, 0), min(spawn_x + reach, columns - width) + 1):
        levels = [
            y
            for y in range(1, rows + 1)
            if is_firm[y - 1, x + width // 2] and not is_taken[y : y + height, x : x + width].any()
        ]
        if levels and x != spawn_x:
            shift = x - spawn_x, min(levels, key=lambda y: abs(y - spawn_y)) - spawn_y
            perches.append((shift[0] * ep.constants.CELL_SIZE, shift[1] * ep.constants.CELL_SIZE))
    return tuple(perches)
