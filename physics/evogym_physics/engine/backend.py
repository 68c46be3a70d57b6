"""The core of the simulator, `step`, and the one place where a backend is chosen."""

import logging
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP, PhysicsConstants, check_constants
from evogym_physics.engine import jax_backend, kernel_tables, native
from evogym_physics.engine.gpu import kernels, self_check
from evogym_physics.engine.libraries import asked_kernel
from evogym_physics.engine.plan import JaxTables, Plan, unprepared_plan
from evogym_physics.errors import InputError
from evogym_physics.precision import choose_precision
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
def _say_once(message: str) -> None:
    logging.getLogger("evogym_physics").warning(message)


def jax_only_option(
    constants: PhysicsConstants | None, terrain: StaticColliderData | None
) -> str | None:
    if terrain is not None and terrain.slanted_edge_mask is not None:
        return "slopes"
    if constants is not None and (
        constants.has_terrain_stiction
        or constants.has_floor_stiction
        or constants.has_ground_stiction
    ):
        return "stiction"
    return None


def _choose_on_gpu(backend: str, precision: str) -> BackendChoice:
    native.load_lane_kernel()  # the CPU's kernels too, for work that is put on the CPU
    is_usable, reason = False, "EVOGYM_KERNEL turns it off"
    if asked_kernel() != "none":
        is_usable, reason = self_check.verdict_on(choose_precision(precision))
    if is_usable:
        return BackendChoice("native", reason)
    if backend == "native":
        raise InputError(
            f"the CUDA kernel cannot be used, since {reason}."
            " Use backend=jax, or set JAX_PLATFORMS=cpu."
        )
    _say_once(f"The CUDA kernel cannot be used, since {reason}. This runs on the JAX backend.")
    return BackendChoice("jax", f"the CUDA kernel cannot be used, since {reason}")


def choose_backend(
    backend: str = "auto",
    constants: PhysicsConstants | None = None,
    terrain: StaticColliderData | None = None,
    *,
    precision: str = "auto",
) -> BackendChoice:
    """Resolves "auto": a kernel, if it is built and has the options; else JAX.

    The precision "fast" has a kernel of its own. On the JAX backend it is plain float32. On a GPU
    the first call for a precision compiles its kernel, and checks it against the JAX backend.
    """
    if backend not in BACKENDS:
        raise InputError(f"unknown backend {backend!r}: use one of {', '.join(BACKENDS)}")
    if constants is not None:
        check_constants(constants)
    if backend == "jax":
        return BackendChoice("jax", "as asked")
    if option := jax_only_option(constants, terrain):
        if backend == "native":
            raise InputError(f"the native backend has no {option}: use backend=jax or backend=auto")
        _say_once(f"The C++ kernel has no {option}, so this runs on the much slower JAX backend.")
        return BackendChoice("jax", f"the kernel has no {option}")
    if kernels.is_on_gpu():
        return _choose_on_gpu(backend, precision)
    if (platform := jax.default_backend()) != "cpu":
        if backend == "native":
            raise InputError(
                f"the native backend runs on CPUs and CUDA GPUs, and JAX is using {platform}:"
                " use backend=jax, or set JAX_PLATFORMS=cpu"
            )
        return BackendChoice("jax", f"the device is a {platform}")
    if native.load_kernel() == "team":
        return BackendChoice("native", "the team kernel, on the CPU")
    if precision == "fast":
        if lanes := native.load_lane_kernel():
            return BackendChoice(
                "native", f"the {lanes.name} kernel, {lanes.lanes} worlds at a time"
            )
    elif kernel := native.load_kernel():
        return BackendChoice("native", f"the {kernel} kernel")
    if backend == "native":
        raise InputError(f"the native kernel is not built: use backend=jax, or {_HOW_TO_BUILD}")
    _say_once(
        "The C++ kernel is not built, or EVOGYM_KERNEL turns it off, so this runs on the much"
        f" slower JAX backend. For the fast one, {_HOW_TO_BUILD}."
    )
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
    plan = unprepared_plan(state, topology, constants, collision_data, static_collider_data)
    precision = plan.state.positions.dtype.name
    return prepare(plan, choose_backend(backend, constants, plan.terrain, precision=precision).name)


def prepare(plan: Plan, backend: str, precision: str = "auto") -> Plan:
    """For a backend that `choose_backend` gave for this precision."""
    if backend == "jax":
        return jax_backend.prepare(plan)
    return plan._replace(prepared=kernel_tables.for_precision(plan, precision))


def step(
    plan: Plan,
    motion: Motion,
    goals: Array,
    active: ArrayLike = True,
    *,
    external_forces: ArrayLike | None = None,
    substeps: int = PHYSICS_UPDATES_PER_STEP,
) -> tuple[Motion, StepReport]:
    """One control step towards the springs' goal lengths. A world that is not active stays put.

    `external_forces`, (P, 2), are held through the step.
    """
    if not isinstance(substeps, int) or substeps < 1:
        raise InputError(f"a step of {substeps!r} substeps is not possible. Give 1 or more.")
    real = motion.positions.dtype
    forces = None if external_forces is None else jnp.asarray(external_forces, real)
    if forces is not None and forces.shape != motion.positions.shape:
        raise InputError(
            f"external_forces has shape {forces.shape}. Give {motion.positions.shape}: one force"
            " for each point of the state."
        )
    if plan.constants.has_friction_memory != (motion.friction is not None):
        raise InputError(
            "this motion was made for other constants. Use Motion.of(state, constants)."
        )
    stepper = jax_backend.step if isinstance(plan.prepared, JaxTables) else native.step
    return stepper(
        plan, motion, jnp.asarray(goals, real), forces, jnp.asarray(active, bool), substeps
    )
