"""The state between recorded frames."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.states.kinematics import wrap
from evogym_physics.states.types import Snapshot


@jax.jit
def interpolate(frames: Snapshot, last: Array, which: tuple[Array, ...], step: Array) -> Snapshot:
    """The frames at fractional steps, held before step 0 and after step `last`.

    `which` indexes the axes of `frames` and `last` that come before time, and broadcasts with
    `step`.
    """
    end = last[which]
    # Not `clip`, which would halve the gradient at step 0.
    step = jnp.where(step < 0, 0, jnp.where(step > end, end, step))
    earlier = jnp.floor(step).astype(jnp.int32)
    later = jnp.minimum(earlier + 1, end)
    share = step - earlier

    def between(path: tuple[jax.tree_util.GetAttrKey, ...], field: Array) -> Array:
        before, after = field[(*which, earlier)], field[(*which, later)]
        weight = share.reshape(share.shape + (1,) * (before.ndim - share.ndim))
        if field.dtype == bool:
            return jnp.where(weight < 0.5, before, after)
        weight = weight.astype(field.dtype)
        if path[-1].name == "rotation":
            return wrap(before + weight * wrap(after - before))
        return before + weight * (after - before)

    return jax.tree.map_with_path(between, frames)
