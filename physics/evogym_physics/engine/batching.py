"""Keeping branches, loops and gathers cheap under vmap."""

import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap


@custom_vmap
def any_in_batch(flag: Array) -> Array:
    """The flag itself; under vmap, one flag for the batch, True if any member's is.

    On a batched flag `cond` runs both branches, and `while_loop` copies its carry every round.
    """
    return flag


@any_in_batch.def_vmap
def _reduce_over_batch(size: int, is_batched: list[bool], flag: Array) -> tuple[Array, bool]:
    return any_in_batch(jnp.any(flag, axis=0) if is_batched[0] else flag), False


def gather(values: Array, indices: Array) -> Array:
    """`values[indices]` for indices that are known to be in range, without the checks."""
    return values.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)
