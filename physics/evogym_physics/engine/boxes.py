"""Bounding boxes."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from evogym_physics.engine.vectors import Vectors, vectors


class Boxes(NamedTuple):
    low: Vectors
    high: Vectors


def box_around(corners: Iterable[Vectors]) -> Boxes:
    """Round each cell, from its four corners."""
    xs, ys = zip(*((corner.real, corner.imag) for corner in corners), strict=True)
    return Boxes(*(vectors(reduce(f, xs), reduce(f, ys)) for f in (jnp.minimum, jnp.maximum)))


def gap_between(a: Boxes, b: Boxes) -> Array:
    """How far boxes are apart on their worse axis: at most 0 if they touch."""
    after, before = b.low - a.high, a.low - b.high
    return jnp.maximum(jnp.maximum(after.real, before.real), jnp.maximum(after.imag, before.imag))
