"""What sensing controllers read from a view, each number scaled to about ±1."""

from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep

_VOXELS = (ep.RIGID, ep.SOFT, ep.H_ACT, ep.V_ACT)
_LENGTH_SCALE = 3.0  # a body is 0.5 wide, and a scan sees 0.5 far
_SPEED_SCALE = 0.2  # a fast walker does 10 units a second
_STRAIN_SCALE = 3.0

ANGLES = ep.observations.angle, ep.observations.item_angle  # they jump from 2π to 0
OWN_SENSES = len(_VOXELS) + 5
NEIGHBOURHOOD_SENSES = 5 * OWN_SENSES + 2


def scale_of(block: ep.observations.Block) -> float:
    is_speed = block in (ep.observations.velocity, ep.observations.item_velocity)
    return _SPEED_SCALE if is_speed else _LENGTH_SCALE


def _scaled(block: ep.observations.Block, view: ep.View) -> Array:
    values = jnp.ravel(jnp.asarray(block(view), float))
    if block in ANGLES:
        return jnp.concatenate([jnp.sin(values), jnp.cos(values) - 1]) * 2
    return jnp.clip(values * scale_of(block), -2, 2)


def task_senses(task: ep.Task, view: ep.View) -> Array:
    """The task's own blocks, such as scans, the item and the goal, less the robot's shape."""
    blocks = [block for block in task.observation if block is not ep.observations.shape]
    return jnp.concatenate([jnp.zeros(0), *(_scaled(block, view) for block in blocks)])


@lru_cache(maxsize=64)
def count_task_senses(task: ep.Task) -> int:
    return jax.eval_shape(lambda: task_senses(task, ep.blank_view(task))).size


@lru_cache(maxsize=64)
def name_task_senses(task: str | ep.Task) -> list[Any]:
    """For each of `task_senses`, a name that is equal in every task that has that sense."""
    task, names = ep.get_task(task), list[Any]()
    for block in task.observation:
        if block is not ep.observations.shape:
            size = jax.eval_shape(lambda b=block: _scaled(b, ep.blank_view(task))).size
            # Each task makes its own scans, which differ only in what they close over.
            closed = [cell.cell_contents for cell in getattr(block, "__closure__", None) or ()]
            kind = getattr(block, "__code__", block), repr(closed)
            names += [(kind, index) for index in range(size)]
    return names


def count_points(grid: tuple[int, ...]) -> int:
    """The most that a fully linked body can have: its lattice, and a second one at each pinch."""
    return (grid[0] + 1) * (grid[1] + 1) + (grid[0] - 1) * (grid[1] - 1)


def padded_offsets(view: ep.View) -> Array:
    """EvoGym's shape block, with x and y each padded with zeros to `count_points`."""
    points = count_points(view.body.shape)
    offsets = view.robot.offsets[:, :points]
    padding = points - offsets.shape[1]
    return jnp.pad(offsets, ((0, 0), (0, padding)))


def shape_senses(view: ep.View) -> Array:
    return _LENGTH_SCALE * padded_offsets(view).ravel()


def _own_senses(view: ep.View) -> Array:
    """(cells, OWN_SENSES): the voxel, its width, height and velocity, and whether it touches."""
    robot, corners, types = view.robot, view.corners.reshape(-1, 4), view.body.ravel()
    bottom_left, bottom_right, top_right, top_left = jnp.moveaxis(robot.positions[corners], 1, 0)
    rising, falling = top_right - bottom_left, bottom_right - top_left
    sides = jnp.stack([rising + falling, rising - falling], axis=1) / 2
    strains = jnp.sqrt((sides**2).sum(axis=-1)) / ep.constants.CELL_SIZE - 1
    velocities = robot.velocities[corners].mean(axis=1) - robot.velocity
    senses = (
        types[:, None] == np.array(_VOXELS, np.int32),
        _STRAIN_SCALE * strains,
        jnp.clip(_SPEED_SCALE * velocities, -2, 2),
        robot.touching[corners].any(axis=1, keepdims=True),
    )
    return jnp.where(types[:, None] != ep.EMPTY, jnp.concatenate(senses, axis=1), 0)


def neighbourhood_senses(view: ep.View) -> Array:
    """(H, W, NEIGHBOURHOOD_SENSES): a cell's senses, its four neighbours', and its place."""
    grid = view.body.shape
    own = _own_senses(view).reshape(*grid, OWN_SENSES)
    around = jnp.pad(own, ((1, 1), (1, 1), (0, 0)))
    sides = around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]
    place = np.stack(np.meshgrid(*(np.linspace(-2, 2, side) for side in grid[::-1])), axis=-1)
    return jnp.concatenate([own, *sides, place], axis=-1)
