"""Whether a grid of voxels is a robot, in pure JAX."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.build.tables import is_one_of
from evogym_physics.world.voxels import ACTUATOR_TYPES, EMPTY, STABLE_WORLD_CELL_TYPES


def jax_label_pieces(morphology: ArrayLike) -> Array:
    """(H, W) labels, equal for cells that are joined through their sides, and 0 where empty."""
    present = jnp.asarray(morphology) != EMPTY

    def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        labels, _ = carry
        around = jnp.pad(labels, 1)
        sides = around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]
        highest = present * jnp.stack([labels, *sides]).max(axis=0)
        return highest, jnp.any(highest != labels)

    labels = present * jnp.arange(1, present.size + 1, dtype=jnp.int32).reshape(present.shape)
    return jax.lax.while_loop(lambda carry: carry[1], spread, (labels, jnp.array(True)))[0]


def jax_is_valid_body(morphology: ArrayLike) -> Array:
    """True if the (H, W) body is in one piece, has an actuator, and holds only known codes."""
    types = jnp.asarray(morphology)
    labels = jax_label_pieces(types)
    return (
        jnp.all((labels == 0) | (labels == labels.max()))
        & is_one_of(types, ACTUATOR_TYPES).any()
        & is_one_of(types, STABLE_WORLD_CELL_TYPES).all()
    )
