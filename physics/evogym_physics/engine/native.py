"""A control step in a kernel, on a CPU or a GPU, behind jax.ffi."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from math import ceil
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE, PHYSICS_UPDATES_PER_STEP, SYMPLECTIC_EULER
from evogym_physics.engine import jax_backend
from evogym_physics.engine.gpu.kernels import scratch_for
from evogym_physics.engine.gpu.library import team_library
from evogym_physics.engine.libraries import PRECISIONS, asked_kernel, open_library
from evogym_physics.engine.plan import KernelTables, Plan, SlotTables
from evogym_physics.errors import InputError
from evogym_physics.types import Motion, StepReport

_INSTRUCTION_SETS = ("portable", "avx2", "avx512")  # each processor level runs one more

# By the number of lanes: how many different walkers the exact kernel steps in the time of a group.
_GROUP_COSTS = {4: 3.7, 8: 5.6, 16: 7.5}


def thread_count() -> int:
    """EVOGYM_THREADS if it is set, else the cores that this process may use."""
    text = os.environ.get("EVOGYM_THREADS") or "0"
    if not text.isdecimal() or int(text) > 4096:
        raise InputError(f"EVOGYM_THREADS is {text!r}: set it to a number of threads, or unset it")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(text) or cores or 1


class _Kernel(NamedTuple):
    name: str  # its instruction set
    library: ctypes.CDLL


class LaneKernel(NamedTuple):
    name: str  # its instruction set
    lanes: int  # worlds that a thread steps at once

    def beats_exact(self, worlds: int) -> bool:
        """A group takes about as long however few of its lanes are in use."""
        threads = thread_count()
        groups_each = ceil(worlds / self.lanes / threads)
        return groups_each * _GROUP_COSTS[self.lanes] < ceil(worlds / threads)


@cache
def _usable_sets() -> tuple[str, ...]:
    choice = asked_kernel()
    if choice == "none" or (portable := open_library("kernel_portable")) is None:
        return ()
    names = _INSTRUCTION_SETS[: portable.evogym_processor_level() + 1]
    return names[: names.index(choice) + 1] if choice in names else names


def _widest(kind: str) -> _Kernel | None:
    for name in reversed(_usable_sets()):
        if library := open_library(f"{kind}_{name}"):
            return _Kernel(name, library)
    return None


_team: ctypes.CDLL | None = None  # its library, while it answers in place of the CPU's kernels


def _hand_over(kernel: _Kernel, team: ctypes.CDLL | None) -> None:
    global _team
    if team:
        team.evogym_limit_threads(ctypes.c_int64(thread_count()))
    kernel.library.evogym_hand_over(*(team and team[f"evogym_step_{name}"] for name in PRECISIONS))
    _team = team


def _team_for_cpu() -> ctypes.CDLL | None:
    """On x86 it is built with fused multiply-add, to round as a GPU does."""
    lacks_fma = platform.machine() in ("x86_64", "AMD64") and "avx2" not in _usable_sets()
    return None if lacks_fma else team_library()


@cache
def _best_kernel() -> _Kernel | None:
    if kernel := _widest("kernel"):
        if asked_kernel() == "team":
            if (team := _team_for_cpu()) is None:
                return None
            _hand_over(kernel, team)
        kernel.library.evogym_limit_threads(ctypes.c_int64(thread_count()))
        for target in (f"evogym_step_{name}" for name in PRECISIONS):
            handler = jax.ffi.pycapsule(kernel.library[target])
            jax.ffi.register_ffi_target(target, handler, platform="cpu")
    return kernel


def load_kernel() -> str | None:
    """Registers the best kernel for this processor, and names it. None if none is built."""
    kernel = _best_kernel()
    return kernel and ("team" if _team else kernel.name)


def can_run_team() -> bool:
    return bool(_best_kernel() and _team_for_cpu())


@contextmanager
def running_team(seed: int = 0) -> Iterator[None]:
    """As under EVOGYM_KERNEL=team, in all threads, and in what is compiled already.

    With a seed other than 0, a team's threads take their turns in random orders. JAX runs ahead of
    Python, so wait for the results before leaving.
    """
    kernel, team, before = _best_kernel(), _team_for_cpu(), _team
    if kernel is None or team is None:
        raise InputError("the team kernel is not built: install evogym-search again")
    team.evogym_shuffle_threads(ctypes.c_uint32(seed))
    _hand_over(kernel, team)
    try:
        yield
    finally:
        team.evogym_shuffle_threads(0)
        _hand_over(kernel, before)


def direct_entry_point() -> Any:
    """The function of direct.h, or None if no kernel is built."""
    kernel = _best_kernel()
    return kernel and (_team or kernel.library).evogym_step_directly


@cache
def load_lane_kernel() -> LaneKernel | None:
    """The same for the fast kernel, which has a world in each lane of the processor's vectors."""
    handlers, kernel = _best_kernel(), _widest("lanes")
    if handlers is None or kernel is None:
        return None
    kernel.library.evogym_lane_kernel.restype = ctypes.c_void_p
    entry = ctypes.c_void_p(kernel.library.evogym_lane_kernel())
    return LaneKernel(kernel.name, handlers.library.evogym_use_lanes(entry))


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


def _batched_alike(report: StepReport) -> StepReport:
    """Under vmap a function and its JVP rule must batch the same outputs, constant ones too."""
    never = report.non_finite & False
    return StepReport(*(field + never for field in report))


def call_kernel(
    plan: Plan,
    motion: Motion,
    goals: Array,
    forces: Array | None,
    active: Array,
    substeps: int = PHYSICS_UPDATES_PER_STEP,
    avoids_shared_memory: bool = False,
) -> tuple[Motion, StepReport]:
    assert isinstance(plan.prepared, KernelTables | SlotTables)
    real = motion.positions.dtype
    precision = "fast" if isinstance(plan.prepared, SlotTables) else real.name
    points = jax.ShapeDtypeStruct(motion.positions.shape, real)
    flag, number = jax.ShapeDtypeStruct((), bool), jax.ShapeDtypeStruct((), real)
    flags = jax.ShapeDtypeStruct(points.shape[:1], bool)
    scratch = scratch_for(precision, plan.prepared, avoids_shared_memory=avoids_shared_memory)
    # "expand_dims" hands the kernel the whole batch, without copying what its members share.
    call = jax.ffi.ffi_call(
        f"evogym_step_{precision}",
        (points, points, points, flag, flag, number, flags, *scratch),
        vmap_method="expand_dims",
    )
    positions, velocities, velocities_true, unstable, non_finite, sink_depth, touching, *_ = call(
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


@partial(jax.custom_jvp, nondiff_argnums=(5,))
def step(
    plan: Plan, motion: Motion, goals: Array, forces: Array | None, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    return call_kernel(plan, motion, goals, forces, active, substeps)


@step.defjvp
def _differentiate_in_jax(substeps: int, primals: tuple, tangents: tuple) -> Any:
    """The kernel has no derivative, so under `grad` the JAX backend gives the value too."""

    def in_jax(plan: Plan, *inputs: Any) -> tuple[Motion, StepReport]:
        motion, goals, forces, active = inputs
        plan = jax_backend.prepare(plan)
        moved, report = jax_backend.step(plan, motion, goals, forces, active, substeps)
        return moved, _batched_alike(report)

    return jax.jvp(in_jax, primals, tangents)
