"""Telling XLA where one kernel should end."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import optimization_barrier


def _through_idle_loop(values: Array) -> Array:
    never = optimization_barrier(jnp.array(False))
    return jax.lax.while_loop(lambda _: never, optimization_barrier, values)


@jax.jit
def _barrier(values: Array) -> Array:
    # On a CPU, XLA fuses across an optimization barrier, but not across a loop.
    return jax.lax.platform_dependent(values, cpu=_through_idle_loop, default=optimization_barrier)


@jax.custom_jvp
def stored(values: Array) -> Array:
    """The same values, computed once and kept in memory.

    Left alone, XLA repeats cheap work in every kernel that uses its result, and gives each costly
    operation inside that work a kernel of its own.
    """
    return _barrier(values)


@stored.defjvp
def _pass_tangent_on(primals: tuple, tangents: tuple) -> Any:
    return stored(*primals), tangents[0]
