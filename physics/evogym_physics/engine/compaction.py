"""Finding the few True entries of a long mask, 32 entries at a time."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.engine.batching import gather
from evogym_physics.engine.fusion import stored

_WORD = 32
_FEW_WORDS = 32  # up to here, comparing with every word beats a binary search


class PackedMask(NamedTuple):
    words: Array  # (W,) uint32, the first entry in the lowest bit
    running: Array  # (W,) int, the True entries up to the end of each word

    @property
    def total(self) -> Array:
        return self.running[-1]


def _bits_set(words: Array) -> Array:
    return jax.lax.population_count(words).astype(jnp.int32)


def pack(mask: Array) -> PackedMask:
    rows = jnp.pad(stored(mask).ravel(), (0, -mask.size % _WORD)).reshape(-1, _WORD)
    bits = np.uint32(1) << np.arange(_WORD, dtype=np.uint32)
    words = jnp.sum(jnp.where(rows, bits, 0), axis=1, dtype=jnp.uint32)
    return PackedMask(words, jnp.cumsum(_bits_set(words), dtype=jnp.int32))


def nth_true(mask: PackedMask, ranks: Array) -> Array:
    """The flat index of the True entry of each rank, counted from 0; or 0 if there is none."""
    method = "compare_all" if len(mask.words) <= _FEW_WORDS else "scan"
    word = jnp.searchsorted(mask.running[:-1], ranks, side="right", method=method)
    bits = gather(mask.words, word)
    to_skip = ranks - gather(mask.running, word) + _bits_set(bits)
    index = word * _WORD
    for half in (16, 8, 4, 2, 1):
        in_lower = _bits_set(bits & np.uint32(2**half - 1))
        is_higher = to_skip >= in_lower
        bits = jnp.where(is_higher, bits >> half, bits)
        to_skip -= is_higher * in_lower
        index += is_higher * np.int32(half)
    return stored(jnp.where(ranks < mask.total, index, 0))
