"""Bounding boxes."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.engine.fusion import stored
from evogym_physics.engine.vectors import Vectors, vectors


class Boxes(NamedTuple):
    low: Vectors
    high: Vectors


def _larger(a: Array, b: Array) -> Array:
    """One instruction, where `jnp.maximum` spends several on NaN. That is reported elsewhere."""
    return jnp.where(a > b, a, b)


def _smaller(a: Array, b: Array) -> Array:
    return jnp.where(a < b, a, b)


def box_around(corners: Iterable[Vectors]) -> Boxes:
    """Round each cell, from its four corners."""
    xs, ys = zip(*((corner.real, corner.imag) for corner in corners), strict=True)
    return Boxes(*(vectors(reduce(f, xs), reduce(f, ys)) for f in (_smaller, _larger)))


def stored_boxes(corners: Vectors) -> Vectors:
    """(2, B), low then high: the boxes round (4, B) corners, from one kernel."""
    return stored(jnp.where(np.array([[True], [False]]), *box_around(corners)))


def gap_between(a: Boxes, b: Boxes) -> Array:
    """How far boxes are apart on their worse axis: at most 0 if they touch."""
    after, before = b.low - a.high, a.low - b.high
    return _larger(_larger(after.real, before.real), _larger(after.imag, before.imag))
