"""The rigid motion that best fits a set of points. Angles are counter-clockwise, in radians."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

# A cell's corners at rest, in cells from its bottom left.
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.int32)


class RigidMotion(NamedTuple):
    position: Array  # (..., 2)
    rotation: Array  # (...)
    velocity: Array  # (..., 2)
    angular_velocity: Array  # (...)


def cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def wrap(angle: Array) -> Array:
    """The same direction in [-π, π]. An angle that is in that range keeps every bit."""
    return angle - 2 * np.pi * jnp.round(angle / (2 * np.pi))


def rotate(vectors: Array, angle: Array) -> Array:
    x, y = vectors[..., 0], vectors[..., 1]
    cosine, sine = jnp.cos(angle), jnp.sin(angle)
    return jnp.stack([cosine * x - sine * y, sine * x + cosine * y], axis=-1)


def fit_rigid_motion(rest: ArrayLike, points: Array, velocities: Array, mask: Array) -> RigidMotion:
    """Of (..., n, 2) points with a (..., n) mask; all zeros for a set with no points.

    The rotation carries the `rest` shape, of any scale, closest to the points in least squares, so
    stretching alone adds nothing to it. The velocities are the exact rates of the pose.
    """
    is_point = mask[..., None]
    count = jnp.maximum(is_point.sum(axis=-2), 1)

    def mean_and_offsets(values: Array) -> tuple[Array, Array]:
        mean = jnp.where(is_point, values, 0).sum(axis=-2) / count
        return mean, jnp.where(is_point, values - mean[..., None, :], 0)

    _, rest_offsets = mean_and_offsets(jnp.asarray(rest, points.dtype))

    def cosine_and_sine(offsets: Array) -> tuple[Array, Array]:
        return (rest_offsets * offsets).sum(axis=(-2, -1)), cross(rest_offsets, offsets).sum(-1)

    position, offsets = mean_and_offsets(points)
    velocity, relative_velocities = mean_and_offsets(velocities)
    cosine, sine = cosine_and_sine(offsets)
    cosine_rate, sine_rate = cosine_and_sine(relative_velocities)
    # With no points, or all in one place, there is no angle, and arctan2 has no gradient.
    has_angle = cosine**2 + sine**2 != 0
    cosine, sine = jnp.where(has_angle, cosine, 1), jnp.where(has_angle, sine, 0)
    turning = (cosine * sine_rate - sine * cosine_rate) / (cosine**2 + sine**2)
    return RigidMotion(position, jnp.arctan2(sine, cosine), velocity, has_angle * turning)
