"""The blocks that observations are made of. A block maps a View to an array."""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
from jax import Array

from evogym_physics.tasks.view import View

OBSERVATION_BOUND = 100.0  # EvoGym declares it, and nothing enforces it

Block = Callable[[View], Array]


def velocity(view: View) -> Array:
    return view.robot.velocity


def shape(view: View) -> Array:
    """The robot's points less its centre: all x, then all y."""
    return view.robot.offsets


def angle(view: View) -> Array:
    return view.robot.angle


def item_offset(view: View) -> Array:
    return view.item.centre - view.robot.centre


def item_velocity(view: View) -> Array:
    return view.item.velocity


def item_angle(view: View) -> Array:
    return view.item.angle


def floor(sight_dist: int) -> Block:
    """The drop to the terrain, in bins up to `sight_dist` cells each way."""
    return lambda view: view.terrain.scan(view.robot, sight_dist, upward=False)


def roof(sight_dist: int) -> Block:
    return lambda view: view.terrain.scan(view.robot, sight_dist, upward=True)


def observe(blocks: Sequence[Block], view: View) -> tuple[Array, Array]:
    """The padded observation, and the mask that cuts it down to EvoGym's."""
    values = [jnp.ravel(jnp.asarray(block(view), view.robot.positions.dtype)) for block in blocks]
    is_point = view.robot.mask[view.robot.order]
    masks = [
        jnp.tile(is_point, 2) if block is shape else jnp.ones(len(value), bool)
        for block, value in zip(blocks, values, strict=True)
    ]
    return jnp.concatenate(values), jnp.concatenate(masks)
