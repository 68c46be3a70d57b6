"""Checks of what callers give to a batch or to an evaluation."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import check_body
from evogym_physics.world.voxels import MAX_BODY_SIDE


def as_numbers(values: Any, name: str) -> Any:
    """As a NumPy array, unless they are traced."""
    is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))
    try:
        array = jnp.asarray(values) if is_traced else np.asarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} differ in shape. Pad them to one shape.") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} hold {array.dtype} values. Give numbers.")
    return array


def check_bodies(bodies: Any, connections: Any = None, *, refuse_invalid: bool = False) -> Any:
    """As (N, H, W) int32. Traced bodies are checked for their shape alone."""
    array = as_numbers(bodies, "the bodies")
    if array.ndim != 3 or 0 in array.shape or max(array.shape[1:]) > MAX_BODY_SIDE:
        raise InputError(
            f"bodies has shape {array.shape}. Give (N, H, W), with N at least 1 and H and W from 1"
            f" to {MAX_BODY_SIDE}; for one body, body[None]."
        )
    is_traced = isinstance(array, jax.core.Tracer)
    if connections is not None:
        if is_traced or np.any(array != array[0]):
            raise InputError("connections describe one body. Give copies of it, or leave them out.")
        check_body(array[0], connections)
    elif refuse_invalid and not is_traced:
        for index in np.sort(np.unique(array, axis=0, return_index=True)[1]):
            check_body(array[index], source=f"body {index}")
    # What is not a small whole number becomes an unknown code, and so an invalid body.
    is_code = (array == array.round()) & (abs(array) < 100)
    return (jnp if is_traced else np).where(is_code, array, -1).astype(np.int32)


def check_actions(actions: Any, shape: tuple[int, ...]) -> Any:
    array = actions if isinstance(actions, jax.Array) else as_numbers(actions, "the actions")
    if array.shape not in (shape, (*shape, 2)):
        raise InputError(
            f"actions has shape {array.shape}. For these bodies give {shape}, one for each cell,"
            f" or {(*shape, 2)}, one for each axis of each."
        )
    return array


def as_key(key: Any) -> Array:
    """Typed JAX keys, from those, from raw ones, from a seed or from None."""
    if isinstance(key, int | np.integer | None):
        return jax.random.key(int(key or 0))
    if isinstance(key, jax.Array) and key.ndim == 0 and jnp.issubdtype(key.dtype, jnp.integer):
        return jax.random.key(key)  # a seed, under jit
    if isinstance(key, jax.Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key):
        return key
    try:
        return jax.random.wrap_key_data(key)
    except (TypeError, ValueError, IndexError):
        raise InputError(f"key is {key!r}. Give a seed, or jax.random.key(seed).") from None


def keys_for(key: Any, count: int) -> Array:
    keys = as_key(key)
    if keys.shape not in ((), (count,)):
        raise InputError(f"the keys have shape {keys.shape}. Give one key, or {count}.")
    return keys if keys.ndim else jax.random.split(keys, count)
