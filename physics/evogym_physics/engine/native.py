"""A control step in the C++ kernel, behind jax.ffi."""

import ctypes
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics.engine
from evogym_physics.build.tables import true_first
from evogym_physics.constants import CELL_SIZE, SYMPLECTIC_EULER, PhysicsConstants
from evogym_physics.engine import jax_backend
from evogym_physics.engine.plan import KernelTables, Plan
from evogym_physics.errors import InputError
from evogym_physics.types import Motion, StepReport

_KERNEL_CHOICES = ("auto", "portable", "none")


def _open_library(name: str) -> ctypes.CDLL | None:
    # An editable install keeps compiled files apart from the source, on the package's path.
    for folder in evogym_physics.engine.__path__:
        for path in Path(folder).glob(f"kernel_{name}.*"):
            try:
                return ctypes.CDLL(str(path))
            except OSError as error:
                logging.getLogger("evogym_physics").warning("Cannot load %s: %s", path, error)
    return None


def thread_count() -> int:
    """EVOGYM_THREADS if it is set, else the cores that this process may use."""
    text = os.environ.get("EVOGYM_THREADS") or "0"
    if not text.isdecimal() or int(text) > 4096:
        raise InputError(f"EVOGYM_THREADS is {text!r}: set it to a number of threads, or unset it")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(text) or cores or 1


class _Kernel(NamedTuple):
    name: str
    library: ctypes.CDLL


@cache
def _best_kernel() -> _Kernel | None:
    choice = os.environ.get("EVOGYM_KERNEL") or "auto"
    if choice not in _KERNEL_CHOICES:
        raise InputError(f"EVOGYM_KERNEL is {choice!r}: use one of {', '.join(_KERNEL_CHOICES)}")
    name, library = "portable", None if choice == "none" else _open_library("portable")
    if library is None:
        return None
    library.evogym_processor_has_avx2.restype = ctypes.c_bool
    if choice == "auto" and library.evogym_processor_has_avx2() and (fast := _open_library("avx2")):
        name, library = "avx2", fast
    library.evogym_limit_threads(ctypes.c_int64(thread_count()))
    for target in ("evogym_step_float32", "evogym_step_float64"):
        jax.ffi.register_ffi_target(target, jax.ffi.pycapsule(library[target]), platform="cpu")
    return _Kernel(name, library)


def load_kernel() -> str | None:
    """Registers the best kernel for this processor, and names it. None if none is built."""
    kernel = _best_kernel()
    return kernel.name if kernel else None


@contextmanager
def sharing_cores() -> Iterator[None]:
    """While n Python threads are inside, each kernel call takes an nth of the threads.

    JAX runs ahead of Python, so wait for the results before leaving.
    """
    kernel = _best_kernel()
    if kernel:
        kernel.library.evogym_add_callers(ctypes.c_int64(1))
    try:
        yield
    finally:
        if kernel:
            kernel.library.evogym_add_callers(ctypes.c_int64(-1))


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


def _kernel_tables(plan: Plan) -> KernelTables:
    state, topology, cells, terrain = plan.state, plan.topology, plan.cells, plan.terrain
    real = state.positions.dtype
    points, new_point = true_first(state.point_mask), jnp.cumsum(state.point_mask) - 1
    springs, a, b = _springs_in_rings(plan)
    new_spring = jnp.zeros_like(springs).at[springs].set(np.arange(len(springs), dtype=np.int32))
    schedule = topology.rigid_schedule.ravel()
    is_rigid = (schedule >= 0) & (state.rigid_spring_mask & state.spring_mask)[schedule]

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

    static = jnp.zeros((0, 2), real), jnp.zeros((0, 5), jnp.int32), jnp.zeros((0, 0), jnp.int32)
    if terrain is not None:
        static = (
            terrain.point_positions.astype(real),
            _int_columns(terrain.cell_vertices, _as_bits(terrain.surface_edge_mask)),
            terrain.cell_lookup.astype(jnp.int32),
        )

    counts = [state.point_mask.sum(), state.spring_mask.sum(), is_rigid.sum(), surface_cells]
    return KernelTables(
        jnp.array(plan.constants[: PhysicsConstants._fields.index("integrator")], real),
        jnp.array(counts, jnp.int32),
        _int_columns(points, state.fixed[points, 0], state.fixed[points, 1]),
        state.masses[points].astype(real),
        _int_columns(springs, new_point[a], new_point[b]),
        jnp.column_stack([state.spring_const, state.spring_init_rest_length])[springs].astype(real),
        new_spring[schedule[true_first(is_rigid)]].astype(jnp.int32),
        cell_rows,
        *static,
    )


def prepare(plan: Plan) -> Plan:
    return plan._replace(prepared=_kernel_tables(plan))


def _batched_alike(report: StepReport) -> StepReport:
    """Under vmap a function and its JVP rule must batch the same outputs, constant ones too."""
    never = report.non_finite & False
    return StepReport(*(field + never for field in report))


@partial(jax.custom_jvp, nondiff_argnums=(5,))
def step(
    plan: Plan, motion: Motion, goals: Array, forces: Array | None, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    assert isinstance(plan.prepared, KernelTables)
    real = motion.positions.dtype
    points = jax.ShapeDtypeStruct(motion.positions.shape, real)
    flag, number = jax.ShapeDtypeStruct((), bool), jax.ShapeDtypeStruct((), real)
    # "expand_dims" hands the kernel the whole batch, without copying what its members share.
    call = jax.ffi.ffi_call(
        f"evogym_step_{real.name}",
        (points, points, points, flag, flag, number, jax.ShapeDtypeStruct(points.shape[:1], bool)),
        vmap_method="expand_dims",
    )
    positions, velocities, velocities_true, unstable, non_finite, sink_depth, touching = call(
        motion.positions,
        motion.velocities,
        motion.velocities_true,
        goals,
        jnp.zeros((0, 2), real) if forces is None else forces,
        active,
        *plan.prepared,
        substeps=np.int64(substeps),
        uses_euler=np.bool_(plan.constants.integrator == SYMPLECTIC_EULER),
        cell_size=CELL_SIZE,
    )
    moved = Motion(positions, velocities, velocities_true)
    report = StepReport(unstable, non_finite, jnp.array(False), sink_depth, touching)
    return moved, _batched_alike(report)


@step.defjvp
def _differentiate_in_jax(substeps: int, primals: tuple, tangents: tuple) -> Any:
    """The kernel has no derivative, so under `grad` the JAX backend gives the value too."""

    def in_jax(plan: Plan, *inputs: Any) -> tuple[Motion, StepReport]:
        motion, goals, forces, active = inputs
        plan = jax_backend.prepare(plan)
        moved, report = jax_backend.step(plan, motion, goals, forces, active, substeps)
        return moved, _batched_alike(report)

    return jax.jvp(in_jax, primals, tangents)
