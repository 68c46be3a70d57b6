"""Finding the few True entries of a long mask, 32 entries at a time."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.engine.batching import gather
from evogym_physics.engine.fusion import stored

WORD = 32  # bits
_FEW_WORDS = 32  # up to here, comparing with every word beats a binary search


def pack(mask: Array) -> Array:
    """The flattened mask as uint32 words, the first entry in the lowest bit."""
    rows = jnp.pad(mask.ravel(), (0, -mask.size % WORD)).reshape(-1, WORD)
    bits = np.uint32(1) << np.arange(WORD, dtype=np.uint32)
    return jnp.sum(jnp.where(rows, bits, 0), axis=1, dtype=jnp.uint32)


def _bits_set(words: Array) -> Array:
    return jax.lax.population_count(words).astype(jnp.int32)


def count_true(words: Array) -> Array:
    return jnp.sum(_bits_set(words), dtype=jnp.int32)


def _word_of(words: Array, ranks: Array) -> tuple[Array, Array]:
    """The word that holds the True entry of each rank, and the True entries before each word."""
    counts = _bits_set(words)
    if len(words) > _FEW_WORDS:
        before = jnp.cumsum(counts) - counts
        return jnp.searchsorted(before[1:], ranks, side="right"), before
    is_earlier = np.tri(len(words), k=-1, dtype=bool)
    before = jnp.sum(jnp.where(is_earlier, counts, 0), axis=1, dtype=jnp.int32)
    return jnp.sum(before[1:] <= ranks[:, None], axis=1, dtype=jnp.int32), before


@jax.jit
def nth_true(words: Array, ranks: Array) -> Array:
    """The index of the True entry of each rank, counted from 0; or 0 if there is none."""
    word, before = _word_of(words, ranks)
    bits, to_skip = gather(words, word), ranks - gather(before, word)
    exists, index = to_skip < _bits_set(bits), word * WORD
    for half in (16, 8, 4, 2, 1):
        in_lower = _bits_set(bits & np.uint32(2**half - 1))
        is_higher = to_skip >= in_lower
        bits = jnp.where(is_higher, bits >> half, bits)
        to_skip -= is_higher * in_lower
        index += is_higher * np.int32(half)
    return stored(jnp.where(exists, index, 0))
