"""From cells that want to be filled to a body in one piece and within bounds."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep


def grow(wish: Array, voxels: np.ndarray, may_start: np.ndarray, least: int, most: int) -> Array:
    """(H, W) bool: the largest piece of the cells whose wish is positive, cut down or filled up.

    It grows from that piece's keenest cell, by the keenest neighbour each time. `voxels` is what
    each cell counts for.
    """
    is_wanted = wish > 0
    labels = ep.jax_label_pieces(is_wanted)
    sizes = jnp.bincount(labels.ravel(), length=wish.size + 1).at[0].set(0)[labels]
    sizes = jnp.where(may_start, sizes, -1)
    places = jnp.arange(wish.size).reshape(wish.shape)

    def keenest(is_open: Array) -> Array:
        return is_open & (places == jnp.argmax(jnp.where(is_open, wish, -jnp.inf)))

    def add(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        is_kept = carry[0] | carry[1]
        count, around = (is_kept * voxels).sum(), jnp.pad(is_kept, 1)
        is_beside = around[2:, 1:-1] | around[:-2, 1:-1] | around[1:-1, 2:] | around[1:-1, :-2]
        fits = (count + voxels <= most) & (is_wanted | (count < least))
        return is_kept, keenest(is_beside & ~is_kept & fits)

    # A piece that is not too large would be grown whole, so that is where growth starts.
    first = keenest(sizes == sizes.max())
    piece = is_wanted & (labels == (labels * first).max())
    start = piece & ((piece * voxels).sum() <= most), first
    return jax.lax.while_loop(lambda carry: carry[1].any(), add, start)[0]
