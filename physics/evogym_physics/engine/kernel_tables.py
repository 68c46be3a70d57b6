"""A plan's tables as the C++ kernels read them."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.build.tables import true_first
from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.plan import KernelTables, Plan, SlotTables
from evogym_physics.types import StaticColliderData

_ABSENT = -1


def _int_columns(*columns: Array) -> Array:
    return jnp.column_stack(columns).astype(jnp.int32)


def _as_bits(sides: Array) -> Array:
    return jnp.sum(sides * np.array([1, 2, 4, 8]), axis=1)


def _springs_in_rings(plan: Plan) -> tuple[Array, Array, Array]:
    """An order for the springs, padding last, and each one's two ends in that order.

    The kernel is quicker on four springs that run head to tail round four points. A cell's
    diagonals form such a ring with two opposite sides, and if cells take turns like the squares of
    a chessboard, no side is wanted twice.
    """
    topology, cells, mask = plan.topology, plan.cells, plan.state.spring_mask
    a, b = topology.a_idx, topology.b_idx
    if cells is None:
        order = true_first(mask)
        return order, a[order], b[order]
    is_odd = (cells.boxel_world_vx + cells.boxel_world_vy)[:, None] % 2 == 1
    corners = cells.boxel_corners
    ring = jnp.where(is_odd, corners[:, [0, 2, 1, 3]], corners[:, [0, 2, 3, 1]])
    leaving = topology.point_springs[ring]
    far_ends = jnp.concatenate([b, a, jnp.array([-1])])[leaving]
    is_link = (far_ends == jnp.roll(ring, -1, axis=1)[..., None]) & cells.boxel_mask[:, None, None]
    turn = jnp.where(is_link, np.arange(ring.size).reshape(*ring.shape, 1), ring.size)
    turns = jnp.full(2 * len(a) + 1, ring.size).at[leaving].min(turn)
    forward, backward = turns[:-1].reshape(2, -1)
    order = jnp.argsort(jnp.where(mask, jnp.minimum(forward, backward), ring.size + 1), stable=True)
    is_reversed = backward < forward
    return order, jnp.where(is_reversed, b, a)[order], jnp.where(is_reversed, a, b)[order]


def _constants(plan: Plan) -> Array:
    numbers = plan.constants[: PhysicsConstants._fields.index("integrator")]
    return jnp.array(numbers, plan.state.positions.dtype)


def _rigid_sides(plan: Plan) -> tuple[Array, Array]:
    """Springs in the order of the rigid limit, and which of the entries count."""
    schedule, state = plan.topology.rigid_schedule.ravel(), plan.state
    return schedule, (schedule >= 0) & (state.rigid_spring_mask & state.spring_mask)[schedule]


def _terrain(
    plan: Plan, more_bits: Callable[[StaticColliderData], Any] = lambda _: 0
) -> tuple[Array, Array, Array]:
    terrain, real = plan.terrain, plan.state.positions.dtype
    if terrain is None:
        return jnp.zeros((0, 2), real), jnp.zeros((0, 5), np.int32), jnp.zeros((0, 0), np.int32)
    return (
        terrain.point_positions.astype(real),
        _int_columns(
            terrain.cell_vertices, _as_bits(terrain.surface_edge_mask) + more_bits(terrain)
        ),
        terrain.cell_lookup.astype(np.int32),
    )


def for_exact_kernel(plan: Plan) -> KernelTables:
    state, cells = plan.state, plan.cells
    real = state.positions.dtype
    points, new_point = true_first(state.point_mask), jnp.cumsum(state.point_mask) - 1
    springs, a, b = _springs_in_rings(plan)
    new_spring = jnp.zeros_like(springs).at[springs].set(np.arange(len(springs), dtype=np.int32))
    schedule, is_rigid = _rigid_sides(plan)

    cell_rows, surface_cells = jnp.zeros((0, 9), jnp.int32), jnp.array(0)
    if cells is not None:
        cell_rows = _int_columns(
            new_point[cells.boxel_corners],
            _as_bits(cells.surface_edge_mask),
            cells.boxel_object_id,
            cells.boxel_is_robot,
            cells.boxel_world_vy,
            cells.boxel_world_vx,
        )[true_first(cells.is_surface)]
        surface_cells = cells.is_surface.sum()

    counts = [state.point_mask.sum(), state.spring_mask.sum(), is_rigid.sum(), surface_cells]
    return KernelTables(
        _constants(plan),
        jnp.array(counts, jnp.int32),
        _int_columns(points, state.fixed[points, 0], state.fixed[points, 1]),
        state.masses[points].astype(real),
        _int_columns(springs, new_point[a], new_point[b]),
        jnp.column_stack([state.spring_const, state.spring_init_rest_length])[springs].astype(real),
        new_spring[schedule[true_first(is_rigid)]].astype(jnp.int32),
        cell_rows,
        *_terrain(plan),
    )


def _cells_at_corners(terrain: StaticColliderData) -> Array:
    """The bits that `cells_at` reads in slots.h."""
    corners, sides, turns = terrain.cell_vertices, terrain.surface_edge_mask, np.arange(4)
    is_corner = jnp.zeros((len(terrain.point_positions), 4), bool)
    cells_at = _as_bits(is_corner.at[corners, turns].max(sides.any(axis=1, keepdims=True)))[corners]
    is_first = cells_at & -cells_at == 1 << turns
    return jnp.sum(is_first * cells_at << 4 + 4 * turns, axis=1)


def _topology_key(springs: Array, rigid_sides: Array, cell_rows: Array) -> Array:
    """A hash, under the robot's last point: bodies that use the same spare one sort together."""
    numbers = jnp.concatenate([springs.ravel(), rigid_sides])
    weights = np.random.default_rng(0).integers(2**31, size=numbers.size, dtype=np.int32)
    last_point = jnp.max(cell_rows[:, :4] * cell_rows[:, 6:7], initial=0)
    return last_point << 18 | jnp.sum(numbers * weights, dtype=np.int32) >> 8 & 2**18 - 1


def for_fast_kernel(plan: Plan) -> SlotTables:
    """For worlds as the builders make them: masses of 1, and points pinned on both axes or none."""
    state, topology, cells = plan.state, plan.topology, plan.cells
    springs = _int_columns(jnp.where(state.spring_mask, topology.a_idx, _ABSENT), topology.b_idx)
    schedule, is_rigid = _rigid_sides(plan)
    rigid_sides = jnp.where(is_rigid, schedule, _ABSENT).astype(np.int32)
    cell_rows = jnp.zeros((0, 9), np.int32)
    if cells is not None:
        cell_rows = _int_columns(
            cells.boxel_corners,
            _as_bits(cells.surface_edge_mask) * cells.boxel_mask,
            cells.boxel_object_id,
            cells.boxel_is_robot,
            cells.boxel_world_vy * cells.boxel_is_robot,
            cells.boxel_world_vx * cells.boxel_is_robot,
        )
    return SlotTables(
        _constants(plan),
        _topology_key(springs, rigid_sides, cell_rows),
        (state.point_mask * (1 + state.fixed[:, 0])).astype(np.int32),
        springs,
        jnp.column_stack([state.spring_const, state.spring_init_rest_length]).astype(np.float32),
        rigid_sides,
        cell_rows,
        *_terrain(plan, _cells_at_corners),
    )


def for_precision(plan: Plan, precision: str) -> KernelTables | SlotTables:
    """The team kernel reads either."""
    return for_fast_kernel(plan) if precision == "fast" else for_exact_kernel(plan)
