"""The kernel is used on a GPU only once it has agreed there with the JAX backend."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from evogym_physics.build.instance import jax_place_robot
from evogym_physics.build.rounding import for_jax, working_coordinates
from evogym_physics.build.template import compile_world_template
from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP, evogym_physics_constants
from evogym_physics.engine import jax_backend, kernel_tables, native
from evogym_physics.engine.gpu import GpuError, kernels
from evogym_physics.engine.gpu.cache import cached
from evogym_physics.engine.gpu.library import library_path
from evogym_physics.engine.plan import Plan, unprepared_plan
from evogym_physics.engine.springs import actuator_goals
from evogym_physics.types import Motion, StepReport
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.voxels import FIXED, RIGID, SOFT

# Two bodies stand on a step and a soft span, under a box, and the third on the floor plane. All
# have rigid cells, and cells that touch by a corner alone.
_TERRAIN = {
    "step": ([[FIXED, 0, FIXED, FIXED], [FIXED, FIXED, FIXED, FIXED]], 0, 0),
    "span": ([[SOFT, RIGID, SOFT, FIXED], [FIXED, 0, 0, FIXED]], 5, 0),
    "box": ([[RIGID, SOFT]], 3, 6),
}
_BODIES = (
    ((3, 1, 4, 1), (4, 0, 4, 2), (2, 4, 0, 3), (3, 0, 1, 4)),
    ((0, 3, 3, 4), (1, 2, 0, 4), (4, 0, 3, 1), (3, 3, 3, 4)),
    ((4, 3, 2, 0), (4, 1, 0, 3), (3, 4, 4, 1), (1, 0, 0, 4)),
)
# In cells. No two objects begin with corners in line, where rounding would decide the contacts.
_SPAWNS = (2.13, 1.998), (2.37, 2.003), (10.21, 0.06)
_STEPS = 8
_CHECKED_STEPS = np.array([0, 4, 7])  # a fast episode's first step takes another path

# Of any coordinate after one control step, in world units. A missing rule makes 1e-4 or more.
_TOLERANCES = {"float64": 1e-9, "float32": 3e-6, "fast": 3e-6}


class Verdict(NamedTuple):
    is_usable: bool
    reason: str


class _Reference(NamedTuple):
    """In NumPy and float64. The plan leads with the worlds, and the rest with steps and worlds."""

    plan: Plan
    before: Motion
    goals: np.ndarray
    after: Motion
    report: StepReport


@cache
def _reference() -> _Reference:
    terrain = EvoWorld()
    for name, (cells, x, y) in _TERRAIN.items():
        terrain.add_from_array(name, np.array(cells), x, y)
    template, constants = compile_world_template(terrain, None), evogym_physics_constants()

    def play(body: Any, spawn: Any, actions: Any) -> tuple[Plan, Any]:
        world = jax_place_robot(template, body, *spawn)
        cells = world.collision_data, world.static_collider_data
        plan = unprepared_plan(world.sim_state, world.topology, constants, *cells)
        prepared = jax_backend.prepare(plan)

        def step(before: Motion, action: Any) -> tuple[Motion, Any]:
            goals = actuator_goals(plan.state.spring_init_rest_length, world.actuator_info, action)
            after, report = jax_backend.step(
                prepared, before, goals, None, jnp.array(True), PHYSICS_UPDATES_PER_STEP
            )
            return after, (before, goals, after, report)

        return plan, jax.lax.scan(step, Motion.of(plan.state, constants), actions)[1]

    bodies = np.array(_BODIES)
    phases = np.arange(bodies.size).reshape(len(bodies), 1, -1) ** 2
    actions = 1.1 + 0.5 * np.sin(phases + 0.25 * np.arange(_STEPS)[:, None])
    with jax.enable_x64(True):
        plan, steps = jax.device_get(jax.jit(jax.vmap(play))(bodies, np.array(_SPAWNS), actions))
    return _Reference(plan, *jax.tree.map(lambda x: x.swapaxes(0, 1)[_CHECKED_STEPS], steps))


def _step_in_kernel(precision: str, plan: Plan, motion: Motion, goals: Any) -> list[Any]:
    """One world's steps: in shared memory, and in scratch."""
    plan = plan._replace(prepared=kernel_tables.for_precision(plan, precision))
    call = partial(native.call_kernel, plan, forces=None, active=jnp.array(True))
    return [
        jax.vmap(partial(call, avoids_shared_memory=avoids))(motion, goals)
        for avoids in (False, True)
    ]


def _check(precision: str, device: Any) -> None:
    """Raises GpuError if the kernel disagrees."""
    plan, before, goals, after, report = _reference()
    with jax.enable_x64(precision == "float64"), jax.default_device(device):
        before = before._replace(positions=working_coordinates(before.positions))
        step = jax.jit(jax.vmap(partial(_step_in_kernel, precision), (0, 1, 1), 1))
        results = jax.device_get(step(*for_jax((plan, before, goals))))
    dt = np.max(plan.constants.dt)
    for ours, our_report in results:
        errors = (
            ours.positions - after.positions,
            our_report.sink_depth - report.sink_depth,
            (ours.velocities - after.velocities) * dt,
            (ours.velocities_true - after.velocities_true) * dt,
        )
        error = abs(np.concatenate(errors, axis=None)).max()
        if not error <= _TOLERANCES[precision]:  # NaN fails too
            raise GpuError(f"it is {error:.1e} off the JAX backend in its self-check")
        for name in "unstable", "non_finite", "touching":
            if (getattr(our_report, name) != getattr(report, name)).any():
                raise GpuError(f"it disagrees with the JAX backend on `{name}` in its self-check")


def _load_and_check(precision: str) -> Verdict:
    devices = jax.local_devices()

    def check_all() -> bytes:
        logging.getLogger("evogym_physics").info("Checking the CUDA kernel in %s.", precision)
        for device in devices:
            _check(precision, device)
        return b"passed"

    try:
        loaded = kernels.load(precision)
        setup = [(device.device_kind, device.local_hardware_id) for device in devices]
        # The launcher lays out the kernel's memory, and this file has the worlds and tolerances.
        files = library_path(), Path(__file__)
        code = loaded.cubins, [file.read_bytes() for file in files], jax.__version__
        cached((setup, loaded.driver_version, code), check_all)  # only a pass is kept
    except (GpuError, jax.errors.JaxRuntimeError, ValueError) as error:
        kernels.unload(precision)
        return Verdict(False, str(error).strip().partition("\n")[0])
    return Verdict(True, f"the team kernel, on CUDA for {loaded.architecture}")


_verdicts: dict[str, Verdict] = {}
_lock = threading.Lock()


def verdict_on(precision: str) -> Verdict:
    """The first call for a precision compiles, loads and checks its kernels."""
    with _lock:
        if precision not in _verdicts:
            # A thread of its own is outside whatever trace or mesh the caller is in.
            with ThreadPoolExecutor(1) as pool:
                _verdicts[precision] = pool.submit(_load_and_check, precision).result()
        return _verdicts[precision]
