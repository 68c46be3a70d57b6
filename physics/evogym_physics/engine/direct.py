"""A control step of one world, by calling the exact kernel directly.

Nothing here starts JAX, so nothing compiles, and all of it works after a fork.
"""

import ctypes
import struct
from enum import IntEnum
from typing import Any

import jax
import numpy as np

from evogym_physics.build import tables
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.rounding import for_jax
from evogym_physics.constants import (
    ACTUATOR_STIFFNESS,
    CELL_SIZE,
    PHYSICS_UPDATES_PER_STEP,
    POINT_MASS,
    RIGID_STIFFNESS,
    SOFT_STIFFNESS,
    SYMPLECTIC_EULER,
    PhysicsConstants,
)
from evogym_physics.engine import backend, native
from evogym_physics.engine.plan import KernelTables
from evogym_physics.precision import use_precision
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP, Motion, StaticColliderData
from evogym_physics.world.voxels import ACTUATOR_TYPES, CONTRACTILE, FIXED, H_ACT, SOFT, V_ACT

_SUBSTEP_COUNTS = PHYSICS_UPDATES_PER_STEP, 1, PHYSICS_UPDATES_PER_STEP - 1
_SIDE_BITS = np.array([1, 2, 4, 8])


class Outcome(IntEnum):
    STEPPED = 0
    UNSTABLE = 1
    NON_FINITE = 2


_OUTCOMES = tuple(Outcome)


def _int_columns(*columns: Any) -> np.ndarray:
    return np.ascontiguousarray(np.column_stack(columns), np.int32)


def _stiffness(mesh: Mesh) -> np.ndarray:
    """By the rule of `tables.sim_state`."""
    is_soft, is_actuator = mesh.cell_types == SOFT, np.isin(mesh.cell_types, list(ACTUATOR_TYPES))
    # Not np.select, which fails once Stable-Baselines3 1.x has set np.bool to Python's.
    side = np.where(is_actuator, ACTUATOR_STIFFNESS, RIGID_STIFFNESS)
    side[is_soft] = SOFT_STIFFNESS
    writers, last_writer = np.flatnonzero(is_soft | is_actuator), np.full(len(mesh.spring_ends), -1)
    np.maximum.at(last_writer, mesh.cell_springs[writers, :4], writers[:, None])
    stiffness = np.where(last_writer >= 0, side[last_writer], RIGID_STIFFNESS)
    stiffness[mesh.cell_springs[:, 4:]] = (side * np.where(is_soft, 0.25, 0.5))[:, None]
    return stiffness


def _springs_in_rings(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The springs in use, in the order that the kernel is quickest on, and each one's two ends."""
    is_odd = mesh.cell_places.sum(axis=1, keepdims=True) % 2 == 1
    corners, springs = mesh.cell_corners, mesh.cell_springs
    ring = np.where(is_odd, corners[:, [0, 2, 1, 3]], corners[:, [0, 2, 3, 1]])
    in_rings = np.where(is_odd, springs[:, [4, RIGHT, 5, LEFT]], springs[:, [4, TOP, 5, BOTTOM]])
    loose = np.setdiff1d(springs, in_rings)
    ring_ends = np.stack([ring, np.roll(ring, -1, axis=1)], axis=-1).reshape(-1, 2)
    return np.append(in_rings, loose), np.concatenate([ring_ends, mesh.spring_ends[loose]])


def kernel_tables(
    mesh: Mesh, robots: int, terrain: StaticColliderData | None, constants: PhysicsConstants
) -> KernelTables:
    """A plan's tables without their padding. The objects 0 to `robots` - 1 are robots."""
    points, (springs, ends) = np.unique(mesh.cell_corners), _springs_in_rings(mesh)
    is_pinned = np.isin(points, mesh.cell_corners[mesh.cell_types == FIXED])
    new_spring = np.zeros(len(mesh.spring_ends), np.int32)
    new_spring[springs] = np.arange(len(springs))
    rigid_sides = new_spring[mesh.rigid_schedule[mesh.rigid_schedule >= 0]]
    cells = _int_columns(
        np.searchsorted(points, mesh.cell_corners),
        mesh.surface_sides @ _SIDE_BITS,
        mesh.cell_objects,
        mesh.cell_objects < robots,
        mesh.cell_places[:, ::-1],
    )[mesh.surface_sides.any(axis=1)]
    static: Any = np.zeros((0, 2)), np.zeros((0, 5), np.int32), np.zeros((0, 0), np.int32)
    if terrain is not None:
        static_cells = _int_columns(terrain.cell_vertices, terrain.surface_edge_mask @ _SIDE_BITS)
        static = terrain.point_positions, static_cells, terrain.cell_lookup
    moving: Any = (
        np.array(constants[: PhysicsConstants._fields.index("integrator")], float),
        np.array([len(points), len(springs), len(rigid_sides), len(cells)], np.int32),
        _int_columns(points, is_pinned, is_pinned),
        np.full((len(points), 2), POINT_MASS, float),
        _int_columns(springs, np.searchsorted(points, ends)),
        np.column_stack([_stiffness(mesh), mesh.spring_lengths])[springs],
        rigid_sides,
        cells,
    )
    return KernelTables._make(map(np.ascontiguousarray, moving + static))


def _driven_springs(mesh: Mesh, robots: int) -> tuple[np.ndarray, int]:
    """(n, 3): a spring and the two actions that name it, or one twice. Also the actions' count."""
    axes = [np.isin(mesh.cell_types, (code, CONTRACTILE)) for code in (H_ACT, V_ACT)]
    is_driven = np.stack(axes, axis=1) & (mesh.cell_objects < robots)[:, None]
    pairs = mesh.cell_springs[:, [[BOTTOM, TOP], [LEFT, RIGHT]]][is_driven]
    springs, first = np.unique(pairs, return_index=True)
    last = pairs.size - 1 - np.unique(pairs.ravel()[::-1], return_index=True)[1]
    return _int_columns(springs, first // 2, last // 2), len(pairs)


def has_kernel() -> bool:
    return native.direct_entry_point() is not None


class DirectStepper:
    """Steps `motion` in place, in float64. Without a kernel, it steps on the JAX backend.

    Attributes:
        motion: (3, P, 2): positions, velocities and true velocities.
        actions: of all robots in turn, each in reading order. They are not clipped.
    """

    def __init__(
        self,
        mesh: Mesh,
        robots: int,
        terrain: StaticColliderData | None,
        constants: PhysicsConstants,
    ) -> None:
        self._world = mesh, robots, terrain, constants
        self._driven, action_count = _driven_springs(mesh, robots)
        self.motion = np.zeros((3, *mesh.positions.shape))
        self.motion[0] = mesh.positions
        self.actions = np.ones(action_count)
        self._goals = np.array(mesh.spring_lengths)
        self._kernel = native.direct_entry_point()
        if self._kernel is None:
            with use_precision("float64"):
                mesh, terrain = for_jax((mesh, terrain))
                cells = tables.collision_data(mesh, mesh.cell_objects < robots)
                parts = tables.sim_state(mesh), tables.topology(mesh), constants, cells, terrain
                self._plan = backend.make_plan(*parts)
            return
        planned = kernel_tables(*self._world)
        drive = self._driven, self.actions, np.array(mesh.spring_lengths), self._goals
        rows, touching = self.motion.reshape(-1, 2), np.zeros(len(mesh.positions), bool)
        self._arrays: Any = (*planned, *drive, rows, rows.copy(), touching)
        self._layouts = {count: self._layout(planned, count) for count in _SUBSTEP_COUNTS}

    def _layout(self, planned: KernelTables, substeps: int) -> Any:
        """A DirectWorld of direct.h."""
        words = [word for array in self._arrays for word in (array.ctypes.data, len(array))]
        uses_euler = self._world[3].integrator == SYMPLECTIC_EULER
        words += [planned.terrain_lookup.shape[1], substeps, uses_euler]
        return ctypes.create_string_buffer(struct.pack(f"{len(words)}Qd", *words, CELL_SIZE))

    def step(self, substeps: int = PHYSICS_UPDATES_PER_STEP) -> Outcome:
        if self._kernel is None:
            return self._step_in_jax(substeps)
        code = self._kernel(self._layouts[substeps])
        if code >= len(_OUTCOMES):
            raise RuntimeError("the kernel refused its tables, or ran out of memory")
        return _OUTCOMES[code]

    def step_after_jump(self, jump: np.ndarray) -> Outcome:
        """After points were moved by hand, by (P, 2). As in EvoGym, contact feels it as speed."""
        if outcome := self.step(1):
            return outcome
        self.motion[2] += jump / self._world[3].dt
        return self.step(PHYSICS_UPDATES_PER_STEP - 1)

    def _step_in_jax(self, substeps: int) -> Outcome:
        springs, first, second = self._driven.T
        means = (self.actions[first] + self.actions[second]) / 2
        self._goals[springs] = self._world[0].spring_lengths[springs] * means
        motion, goals = Motion(*self.motion.copy()), self._goals.copy()
        with use_precision("float64"):
            moved, report = _compiled_step(self._plan, motion, goals, substeps=substeps)
        if report.overflow:
            raise RuntimeError("more contacts than the JAX backend has room for: build the kernel")
        self.motion[:] = moved[:3]
        return Outcome.NON_FINITE if report.non_finite else _OUTCOMES[bool(report.unstable)]

    def __reduce__(self) -> tuple:
        """A copy needs addresses of its own."""
        return DirectStepper, self._world, (self.motion, self.actions)

    def __setstate__(self, state: tuple[np.ndarray, np.ndarray]) -> None:
        self.motion[:], self.actions[:] = state


_compiled_step = jax.jit(backend.step, static_argnames="substeps")
