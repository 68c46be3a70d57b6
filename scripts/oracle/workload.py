"""The random bodies and actions that the measuring scripts share."""

import argparse

import numpy as np

import evogym_physics as ep

_RADIANS_A_STEP = 0.25


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def sinusoids(grid: tuple[int, int], steps: int, rng: np.random.Generator) -> np.ndarray:
    """(T, H, W) actions, with a random phase for each cell."""
    angles = _RADIANS_A_STEP * np.arange(steps)[:, None, None]
    return 1.1 + 0.5 * np.sin(angles + rng.uniform(0, 2 * np.pi, grid))


def random_workload(task: ep.Task, count: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """(N, H, W) bodies and (N, T, H, W) sinusoids. A smaller count gives the first of the same."""
    rng = np.random.default_rng(0)
    bodies, actions = np.zeros((count, *task.grid), int), np.zeros((count, steps, *task.grid))
    for index in range(count):
        bodies[index] = ep.sample_robot(task.grid, rng=rng)[0]
        actions[index] = sinusoids(task.grid, steps, rng)
    return bodies, actions
