"""Telling XLA where one kernel should end."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import optimization_barrier


@jax.jit
def _barrier(values: Array) -> Array:
    if jax.default_backend() != "cpu":
        return optimization_barrier(values)
    # On a CPU, XLA fuses across such a barrier, but not across a loop, even one that never runs.
    never = optimization_barrier(jnp.array(False))
    return jax.lax.while_loop(lambda _: never, optimization_barrier, values)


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


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def sum_over_rows(term: Callable[..., Array], rows: tuple[Array, ...], fixed: tuple) -> Array:
    """`term(*rows, *fixed).sum(axis=0)`, spelled out row by row.

    That makes one kernel, and a sum whose order does not depend on the size of the batch.
    """
    first, *rest = (jax.jit(term)(*row, *fixed) for row in zip(*rows, strict=True))
    return sum(rest, first)


@sum_over_rows.defjvp
def _differentiate_all_rows(term: Callable[..., Array], primals: tuple, tangents: tuple) -> Any:
    """Spelled out, a gradient would have kernels for each row, and take long to compile."""
    return jax.jvp(lambda rows, fixed: term(*rows, *fixed).sum(axis=0), primals, tangents)
