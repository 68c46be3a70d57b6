"""Measures of a set of points, some of which may be padding."""

import jax
import jax.numpy as jnp
from jax import Array

# EvoGym's own stand-ins for 2π and for a cosine that is out of range or undefined.
FULL_TURN = 6.2831852
NEARLY_ONE = 0.99999
LEAST_RADII = 1e-7


def masked_mean(values: Array, mask: Array) -> Array:
    return jnp.where(mask[:, None], values, 0).sum(axis=0) / mask.sum()


def _radii_and_directions(points: Array, mask: Array) -> tuple[Array, Array]:
    offsets = points - masked_mean(points, mask)
    squared = jnp.sum(offsets**2, axis=1)
    has_direction = mask & (squared > 0)
    radii = jnp.sqrt(jnp.where(has_direction, squared, 1))
    return has_direction * radii, has_direction[:, None] * offsets / radii[:, None]


def compute_orientation(current_pos: Array, initial_pos: Array, mask: Array | None = None) -> Array:
    """EvoGym's orientation of (n, 2) points, in [0, 2π]: a slight clockwise lean is nearly 2π.

    It is the mean unsigned angle by which the points have turned about their centre, weighted by
    their initial distance from it, with the sign of the summed sines.
    """
    mask = jnp.ones(len(current_pos), bool) if mask is None else mask
    initial_radii, before = _radii_and_directions(initial_pos, mask)
    radii, now = _radii_and_directions(current_pos, mask)
    cosines = jnp.sum(before * now, axis=1)
    cosines = jnp.where(abs(cosines) > 1, jnp.sign(cosines) * NEARLY_ONE, cosines)
    cosines = jnp.where(initial_radii * radii < LEAST_RADII, NEARLY_ONE, cosines)
    is_flat = abs(cosines) == 1  # where arccos has no gradient
    angles = jnp.where(is_flat, jnp.pi * (cosines < 0), jnp.arccos(jnp.where(is_flat, 0, cosines)))
    turn = jnp.sum(initial_radii * angles) / initial_radii.sum()
    sines = before[:, 0] * now[:, 1] - before[:, 1] * now[:, 0]
    # Unmoved, the sines are 0, but a fused multiply-add leaves rounding errors of either sign.
    has_moved = jnp.any(mask[:, None] & (current_pos != initial_pos))
    return jnp.where(has_moved & (sines.sum() < 0), FULL_TURN - turn, turn)


def _first_highest(values: Array) -> Array:
    """`argmax`, as two plain reductions, which XLA vectorises on a CPU: four times as fast."""
    return jnp.where(values == values.max(), jnp.arange(len(values)), len(values) - 1).min()


def _upper_hull(x: Array, y: Array, mask: Array) -> Array:
    """For each vertex of the upper hull the next to its right; for any other point, itself."""

    def wrap(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        here, following, _ = carry
        ahead = mask & (x > x[here])
        steepest = _first_highest(jnp.where(ahead, (y - y[here]) / (x - x[here]), -jnp.inf))
        goes_on = ahead[steepest]
        there = jnp.where(goes_on, steepest, here)
        return there, jnp.where(points == here, there, following), goes_on

    points = jnp.arange(len(x))
    is_leftmost = mask & (x == x.min(where=mask, initial=jnp.inf))
    start = _first_highest(jnp.where(is_leftmost, y, -jnp.inf)), points, jnp.array(True)
    return jax.lax.while_loop(lambda carry: carry[2], wrap, start)[1]


def hull_area(points: Array, mask: Array) -> Array:
    """The area of the convex hull: that under its upper edge, less that under its lower edge."""

    def area_under(x: Array, y: Array) -> Array:
        # The wrap compares the points as they are: the compiler may round a computed value
        # differently at each of its uses, and a lattice is full of ties.
        following = _upper_hull(*jax.lax.stop_gradient((x, y)), mask)
        heights = y - masked_mean(y[:, None], mask)
        return jnp.sum(jnp.where(mask, (x[following] - x) * (heights[following] + heights), 0)) / 2

    x, y = points.T
    return jax.vmap(area_under, in_axes=(None, 0))(x, jnp.stack([y, -y])).sum()
