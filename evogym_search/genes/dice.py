"""Random numbers for code that runs both in NumPy and under jit.

Such code takes an `rng`, a NumPy generator or Dice, and does its arithmetic in `numpy_for(rng)`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

T = TypeVar("T")
Shape = int | tuple[int, ...] | None

_KIND = "philox2x32"  # on a CPU it compiles and runs in a third of the time of JAX's default
_STRIDE = 0x9E3779B9  # between the keys of one Dice; odd, so none comes twice
_BLOCK = 4096  # rows made at once, which bounds the memory for their draws


def key_from(rng: np.random.Generator) -> Array:
    seed = jnp.asarray(rng.integers(2**32, size=1, dtype=np.uint32))
    return jax.random.wrap_key_data(seed, impl=_KIND)


class Dice:
    """The methods of NumPy's generator that variation uses, in JAX. One serves one trace."""

    def __init__(self, key: Array) -> None:
        self._seed, self._draws = jax.random.bits(key, (1,), jnp.uint32), 0

    def key(self) -> Array:
        self._draws += 1
        offset = np.uint32(self._draws * _STRIDE % 2**32)
        return jax.random.wrap_key_data(self._seed + offset, impl=_KIND)

    def random(self, size: Shape) -> Array:
        return jax.random.uniform(self.key(), _shape(size), jnp.float32)

    def uniform(self, low: float, high: float, size: Shape) -> Array:
        return low + (high - low) * self.random(size).astype(float)

    def normal(self, mean: Any, std: Any, size: Shape) -> Array:
        return mean + std * jax.random.normal(self.key(), _shape(size), jnp.float32).astype(float)

    def exponential(self, scale: float, size: Shape) -> Array:
        return -scale * jnp.log1p(-self.random(size))

    def integers(self, low: Any, high: Any = None, size: Shape = None) -> Array:
        low, high = (0, low) if high is None else (low, high)
        bits = jax.random.bits(self.key(), _shape(size, low, high), jnp.uint32)
        return low + (bits % jnp.asarray(high - low, jnp.uint32)).astype(int)

    def choice(self, count: int, size: Shape, p: Sequence[float]) -> Array:
        bounds = np.cumsum(p)[: count - 1] / sum(p)
        draws = self.random(size)
        return sum((draws >= np.float32(b) for b in bounds), jnp.zeros(draws.shape, int))


Rng = np.random.Generator | Dice


def _shape(size: Shape, *like: Any) -> tuple[int, ...]:
    return np.broadcast_shapes(*(map(np.shape, like) if size is None else [size]))


def numpy_for(rng: Rng) -> Any:
    return jnp if isinstance(rng, Dice) else np


def repeated(rng: Rng, times: int, step: Callable[[Rng, Any, T], T], carry: T) -> T:
    """`carry = step(rng, turn, carry)`, for each turn. Under jit, `step` compiles once."""
    if isinstance(rng, Dice):
        keys = jax.random.split(rng.key(), times)
        return jax.lax.fori_loop(0, times, lambda i, old: step(Dice(keys[i]), i, old), carry)
    for turn in range(times):
        carry = step(rng, turn, carry)
    return carry


def in_blocks(rng: Rng, count: int, make: Callable[[Rng, Any], T]) -> T:
    """`make(rng, rows)`, for the rows from 0 to `count`. Under jit, it may be given a few more."""
    if not isinstance(rng, Dice) or count <= _BLOCK:
        return make(rng, numpy_for(rng).arange(count))
    blocks = -(-count // _BLOCK)
    rows = jnp.arange(count + -count % blocks).reshape(blocks, -1)
    keys = jax.random.split(rng.key(), blocks)
    made = jax.lax.map(lambda block: make(Dice(block[0]), block[1]), (keys, rows))
    return jax.tree.map(lambda array: array.reshape(rows.size, *array.shape[2:])[:count], made)
