"""The core of the simulator, `step`, and the one place where a backend is chosen."""

import logging
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP, PhysicsConstants
from evogym_physics.engine import jax_backend, native
from evogym_physics.engine.limits import rigid_levels
from evogym_physics.engine.plan import KernelTables, Plan
from evogym_physics.errors import InputError
from evogym_physics.types import (
    CollisionData,
    Motion,
    SimState,
    SpringTopology,
    StaticColliderData,
    StepReport,
)

BACKENDS = ("auto", "native", "jax")

_HOW_TO_BUILD = (
    "install a C++ compiler (g++ or clang++), then install evogym-search again with pip's"
    " --force-reinstall --no-deps --no-cache-dir"
)


class BackendChoice(NamedTuple):
    name: str  # "native" or "jax"
    reason: str


@cache
def _warn_of_missing_kernel() -> None:
    logging.getLogger("evogym_physics").warning(
        "The C++ kernel is not built, so this runs on the much slower JAX backend."
        " For the fast one, %s.",
        _HOW_TO_BUILD,
    )


def choose_backend(backend: str = "auto") -> BackendChoice:
    """Resolves "auto": the kernel on a CPU if it is built, else JAX."""
    if backend not in BACKENDS:
        raise InputError(f"unknown backend {backend!r}: use one of {', '.join(BACKENDS)}")
    if backend == "jax":
        return BackendChoice("jax", "as asked")
    if (platform := jax.default_backend()) != "cpu":
        if backend == "native":
            raise InputError(
                f"the native backend runs on CPUs, and JAX is using {platform}:"
                " use backend=jax, or set JAX_PLATFORMS=cpu"
            )
        return BackendChoice("jax", f"the device is a {platform}")
    if kernel := native.load_kernel():
        return BackendChoice("native", f"the {kernel} kernel")
    if backend == "native":
        raise InputError(f"the native kernel is not built: use backend=jax, or {_HOW_TO_BUILD}")
    _warn_of_missing_kernel()
    return BackendChoice("jax", "the kernel is not built")


def make_plan(
    state: SimState,
    topology: SpringTopology,
    constants: PhysicsConstants,
    collision_data: CollisionData | None = None,
    static_collider_data: StaticColliderData | None = None,
    *,
    backend: str = "auto",
) -> Plan:
    """Prepares a world for `step`, once an episode. Without cells, terrain is skipped too."""
    terrain = None if collision_data is None else static_collider_data
    # NumPy tables cannot be indexed by traced indices.
    state, topology, cells, terrain = jax.tree.map(
        jnp.asarray, (state, topology, collision_data, terrain)
    )
    real = state.positions.dtype
    constants = jax.tree.map(lambda value: jnp.asarray(value, real), constants)
    plan = Plan(state, topology, constants, cells, terrain, None)
    if choose_backend(backend).name == "native":
        return plan._replace(prepared=native.kernel_tables(plan))
    is_rigid = state.rigid_spring_mask & state.spring_mask
    return plan._replace(prepared=rigid_levels(topology, state.spring_init_rest_length, is_rigid))


def step(
    plan: Plan,
    motion: Motion,
    goals: Array,
    active: ArrayLike = True,
    substeps: int = PHYSICS_UPDATES_PER_STEP,
) -> tuple[Motion, StepReport]:
    """One control step towards the springs' goal lengths. A world that is not active stays put."""
    is_active = jnp.asarray(active, bool)
    if isinstance(plan.prepared, KernelTables):
        return native.step(plan.prepared, motion, goals, is_active, substeps)
    return jax_backend.step(plan, motion, goals, is_active, substeps)
