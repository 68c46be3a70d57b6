"""The way from the host's float64 tables into JAX, in whichever precision it is in."""

from typing import Any, TypeVar

import jax
import numpy as np

from evogym_physics.build.mesh import Mesh
from evogym_physics.constants import CELL_SIZE
from evogym_physics.types import StaticColliderData

T = TypeVar("T")

_ULP_RATIO = float(np.finfo(np.float32).eps / np.finfo(np.float64).eps)
_ON_LATTICE = 1e-12


def working_coordinates(coordinates: Any) -> Any:
    """In float32, a corner stays as many last bits off the lattice as it is in float64.

    Those bits decide the first contacts. Plain rounding turns them all into ties, which the
    contact rule breaks to one side: that cost every walker 0.01 of distance.
    """
    is_host_float64 = isinstance(coordinates, np.ndarray) and coordinates.dtype == np.float64
    if jax.enable_x64.value or not is_host_float64:
        return coordinates
    lattice = np.rint(coordinates / CELL_SIZE) * CELL_SIZE
    offsets = coordinates - lattice
    kept = lattice.astype(np.float32) + offsets * _ULP_RATIO
    return np.where(abs(offsets) < _ON_LATTICE, kept, coordinates).astype(np.float32)


def for_jax(tables: T) -> T:
    """A pytree with working coordinates, and with copies of its NumPy arrays.

    JAX 0.10 remembers the first dtype that it gave an array. Without the copy, a long-lived table
    that was used in float32 would later be silently rounded in float64.
    """

    def rounded(node: Any) -> Any:
        if isinstance(node, Mesh):
            return node._replace(positions=working_coordinates(node.positions))
        if isinstance(node, StaticColliderData):
            return node._replace(point_positions=working_coordinates(node.point_positions))
        return node

    tables = jax.tree.map(
        rounded, tables, is_leaf=lambda n: isinstance(n, Mesh | StaticColliderData)
    )
    return jax.tree.map(lambda leaf: leaf.copy() if isinstance(leaf, np.ndarray) else leaf, tables)
