"""Vectors of the plane as complex numbers, x + iy.

XLA gives a CPU kernel one output, and does not vectorise an axis of length 2. With x and y in one
number, a kernel computes both at once and a gather fetches both.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

Vectors = Array  # complex


def vectors(x: Array, y: Array) -> Vectors:
    return jax.lax.complex(*jnp.broadcast_arrays(x, y))


def from_pairs(pairs: ArrayLike) -> Vectors:
    """From (..., 2)."""
    pairs = jnp.asarray(pairs)
    return jax.lax.complex(pairs[..., 0], pairs[..., 1])


def to_pairs(v: Vectors) -> Array:
    return jnp.stack([v.real, v.imag], axis=-1)


def scaled(v: Vectors, factor: Array | float) -> Vectors:
    """`factor * v`, without the products with the factor's imaginary part."""
    return jax.lax.complex(factor * v.real, factor * v.imag)


def dot(a: Vectors, b: Vectors) -> Array:
    return a.real * b.real + a.imag * b.imag


def cross(a: Vectors, b: Vectors) -> Array:
    return a.real * b.imag - a.imag * b.real


def length_of(v: Vectors) -> Array:
    return jnp.sqrt(dot(v, v))


def where_by_axis(mask: Array, if_true: Vectors, if_false: Vectors) -> Vectors:
    """`mask` is (2, ...): for x, then for y."""
    return jax.lax.complex(
        jnp.where(mask[0], if_true.real, if_false.real),
        jnp.where(mask[1], if_true.imag, if_false.imag),
    )
