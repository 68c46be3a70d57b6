"""Builds the kernel with AddressSanitizer and UBSan, and runs it on random and broken worlds.

Needs Linux, CMake and GCC. Each library (exact, fast, and the CUDA kernel's source) runs every task
and some random terrain: as built, from positions that are NaN, infinite or huge, and with tables
that are corrupted. A finding, a hang, or a bad index that gives no error ends the script with a
status other than 0.
"""

import argparse
import faulthandler
import os
import platform
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import evogym_physics as ep
import evogym_physics.engine
from evogym_physics.build.instance import assemble
from evogym_physics.engine.backend import prepare, unprepared_plan
from evogym_physics.engine.batching import pick
from evogym_physics.engine.native import load_kernel, load_lane_kernel, running_team
from evogym_physics.engine.plan import KernelTables, Plan, SlotTables
from evogym_physics.tasks import episode
from oracle.workload import positive

_SOURCE = Path(__file__).resolve().parents[1] / "physics/kernel"
_FLAGS = (
    "-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
    " -D_GLIBCXX_ASSERTIONS -D_GLIBCXX_SANITIZE_VECTOR"
)
_KERNELS = "auto", "avx2", "portable", "team"  # as EVOGYM_KERNEL names them
_SECONDS_A_WORLD = 60  # longer is a hang

_BLOWN_UP = np.nan, np.inf, -np.inf, 1e7, -1e30
_ODD_NUMBERS = *_BLOWN_UP, 0.0, -1.0, 1e-30, 9.0, 1e5, 3e38
_ODD_INDICES = -(2**31), -1, 0, 1, 2, 7, 40, 10**6, 2**31 - 1
_COUNTED = "points", "springs", "rigid_sides", "cells"  # the tables of `counts`

_step = jax.jit(ep.step)
_step_together = jax.jit(jax.vmap(ep.step))


class Failure(Exception):
    """The kernel gave a wrong answer."""


def random_task(rng: np.random.Generator) -> ep.Task:
    """A body of any size, falling on ground of mixed materials, static ground and a loose block."""
    world = ep.EvoWorld()
    materials = [ep.FIXED, ep.SOFT, ep.RIGID]
    world.add_from_array("mixed", rng.choice(materials, (2, rng.integers(1, 9))), 0, 0)
    world.add_from_array("static", np.full((2, rng.integers(1, 20)), ep.FIXED), 8, 0)
    world.add_from_array("block", rng.choice(materials[1:], rng.integers(1, 4, 2)), 1, 2)
    rows, columns = rng.integers(1, 10, 2).tolist()
    walker = ep.get_task("Walker-v0")
    return replace(walker, id="random", world=world, spawn=(4, 2), grid=(rows, columns))


def random_plans(
    task: ep.Task, count: int, precision: str, rng: np.random.Generator
) -> Iterator[Plan]:
    layout = pick(task.layouts, jnp.int32(0))

    @jax.jit
    def plan_of(body: jax.Array, constants: ep.PhysicsConstants) -> Plan:
        world = assemble(episode.robot_mesh(task, body), layout.scenery)
        cells = world.collision_data, world.static_collider_data
        plan = unprepared_plan(world.sim_state, world.topology, constants, *cells)
        return prepare(plan, "native", precision)

    constants = ep.evogym_physics_constants()._replace(integrator=int(rng.random() < 0.2))
    for _ in range(count):
        # Not always in one piece: the kernel must cope with that too.
        yield plan_of(rng.integers(ep.EMPTY, ep.FIXED + 1, task.grid), constants)


def with_entry(array: jax.Array, index: int | tuple[int, ...], value: float) -> Any:
    changed = np.array(array)
    changed[np.unravel_index(index, array.shape) if isinstance(index, int) else index] = value
    return changed


def outcome(plan: Plan, motion: ep.Motion, goals: np.ndarray | jax.Array, step: Any = _step) -> str:
    try:
        _, report = jax.block_until_ready(step(plan, motion, goals))
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "evogym kernel:" not in str(error):
            raise
        return "error"
    return "blown up" if report.non_finite.any() else "stepped"


def rows_in_use(tables: KernelTables | SlotTables, name: str) -> np.ndarray:
    if isinstance(tables, KernelTables):
        return np.arange(int(tables.counts[_COUNTED.index(name)]))
    is_used = {"springs": tables.springs[:, 0] >= 0, "cells": tables.cells[:, 4] > 0}
    return np.flatnonzero(is_used.get(name, np.ones(len(getattr(tables, name)))))


def exercise(plan: Plan, rng: np.random.Generator) -> Iterator[str]:
    """Yields the outcome of each step."""
    tables = plan.prepared
    assert isinstance(tables, KernelTables | SlotTables)
    lengths = np.asarray(plan.state.spring_init_rest_length)
    motion = ep.Motion.of(plan.state, plan.constants)
    for _ in range(10):
        goals = (lengths * rng.uniform(0.6, 1.6, lengths.shape)).astype(lengths.dtype)
        moved, report = _step(plan, motion, goals)
        motion = motion if report.non_finite else moved
        yield "blown up" if report.non_finite else "stepped"

    def expect(wanted: str, found: str, case: str) -> str:
        if found != wanted:
            raise Failure(f"{case}: wanted '{wanted}', found '{found}'")
        return found

    points = np.flatnonzero(plan.state.point_mask)
    for value in _BLOWN_UP if len(points) else ():
        place = rng.choice(points), int(rng.integers(2))
        broken = motion._replace(positions=with_entry(motion.positions, place, value))
        yield expect("blown up", outcome(plan, broken, goals), f"a position of {value}")
    for spread in (0.01, 0.1, 1.0, 1e3):  # crumpled, so that everything touches everything
        noise = rng.normal(0, spread, motion.positions.shape).astype(lengths.dtype)
        for positions in (np.asarray(motion.positions) + noise, noise):
            yield outcome(plan, motion._replace(positions=jnp.asarray(positions)), goals)
    for name in ("velocities", "velocities_true"):
        array = getattr(motion, name)
        odd = with_entry(array, int(rng.integers(array.size)), rng.choice(_ODD_NUMBERS))
        yield outcome(plan, motion._replace(**{name: odd}), goals)

    def with_table(name: str, table: Any) -> Plan:
        return plan._replace(prepared=tables._replace(**{name: table}))

    for name in _COUNTED:
        table, rows = getattr(tables, name), rows_in_use(tables, name)
        for value in (-2, 10**6) if len(rows) else ():
            entry = (int(rng.choice(rows)), 1 if name == "springs" else 0)[: table.ndim]
            broken_plan = with_table(name, with_entry(table, entry, value))
            yield expect("error", outcome(broken_plan, motion, goals), f"{value} in {name}")
    # Any of the three outcomes will do for these.
    at_spawn = ep.Motion.of(plan.state, plan.constants)  # the fast precision's other path
    for name, table in tables._asdict().items():
        values = _ODD_INDICES if table.dtype.kind == "i" else _ODD_NUMBERS
        for share in (0.01, 0.05, 0.3):
            odd = np.where(rng.random(table.shape) < share, rng.choice(values, table.shape), table)
            for start in motion, at_spawn:
                yield outcome(with_table(name, odd.astype(table.dtype)), start, goals)


def exercise_together(plans: list[Plan], rng: np.random.Generator) -> Iterator[str]:
    """Different bodies in the lanes of one group, some crumpled, lost or with another's tables."""
    chosen = rng.integers(len(plans), size=19)
    plan = jax.tree.map(lambda *tables: np.stack(tables)[chosen], *plans)
    motion, lengths = ep.Motion.of(plan.state, plan.constants), plan.state.spring_init_rest_length
    for turn in range(12):
        goals = lengths * rng.uniform(0.6, 1.6, lengths.shape).astype(lengths.dtype)
        moved, _ = _step_together(plan, motion, goals, rng.random(len(chosen)) < 0.9)
        spreads = rng.choice([0, 0, 0, 0.01, 0.1, 1e3, np.nan], (len(chosen), 1, 1)) * (turn > 5)
        noise = (spreads * rng.normal(size=moved.positions.shape)).astype(lengths.dtype)
        motion = moved._replace(positions=np.asarray(moved.positions) + noise)
        yield "stepped"
    for name, table in plan.prepared._asdict().items():
        mixed = plan._replace(prepared=plan.prepared._replace(**{name: rng.permutation(table)}))
        yield outcome(mixed, motion, goals, _step_together)


def run_worlds(options: argparse.Namespace) -> None:
    """In the process that has the sanitizers loaded."""
    lanes = load_lane_kernel()
    names = [f"kernel_{load_kernel()}", f"lanes_{lanes and lanes.name}"]
    names = ["team"] if load_kernel() == "team" else names
    if not all(
        f"{options.libraries}/{name}" in Path("/proc/self/maps").read_text() for name in names
    ):
        raise Failure("a sanitized library was not loaded")
    rng = np.random.default_rng(options.seed)
    tasks = [*map(ep.get_task, options.tasks), *(random_task(rng) for _ in range(options.random))]
    outcomes: Counter[str] = Counter()
    for task in tasks:
        for precision in "fast", "float64" if rng.random() < 0.75 else "float32":
            with ep.use_precision(precision):
                plans = list(random_plans(task, options.bodies, precision, rng))
                trials = [exercise(plan, rng) for plan in plans]
                for trial in trials + [exercise_together(plans, rng)] * (precision == "fast"):
                    faulthandler.dump_traceback_later(_SECONDS_A_WORLD, exit=True)
                    outcomes.update(trial)
        faulthandler.cancel_dump_traceback_later()
        jax.clear_caches()
    counts = ", ".join(f"{count:,} {what}" for what, count in outcomes.items())
    print(f"{' and '.join(names)}: no findings in {len(tasks) * options.bodies} worlds ({counts})")


def build(folder: str, kernels: list[str]) -> None:
    making = "--build", folder, "-j2", "--target", "team" if kernels == ["team"] else "all"
    settings = f"-DCMAKE_CXX_FLAGS={_FLAGS}", f"-DPython_EXECUTABLE={sys.executable}"
    for arguments in (("-S", str(_SOURCE), "-B", folder, *settings), making):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)


def sanitizer_variables() -> dict[str, str]:
    # Python links no C++ library, without which the sanitizer cannot follow a throw.
    compiler = os.environ.get("CXX", "c++")
    libraries = [
        subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "JAX_PLATFORMS": "cpu",
        "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--tasks",
        nargs="*",
        default=ep.TASK_IDS,
        choices=ep.TASK_IDS,
        metavar="ID",
        help="all by default",
    )
    add("--random", type=positive, default=8, help="how many random terrains")
    add("--bodies", type=positive, default=3, help="on each task and terrain")
    add("--kernels", nargs="+", default=_KERNELS, choices=_KERNELS)
    add("--seed", type=int, default=0)
    add("--libraries", help=argparse.SUPPRESS)  # set for the sanitized process
    options = parser.parse_args()
    if options.libraries:
        evogym_physics.engine.__path__.insert(0, options.libraries)
        with running_team(options.seed + 1) if load_kernel() == "team" else nullcontext():
            run_worlds(options)
        return 0
    if platform.system() != "Linux":
        parser.error("this runs on Linux only")
    with tempfile.TemporaryDirectory(prefix="sanitized-kernel-") as name:
        folder = str(Path(name).resolve())
        try:
            build(folder, options.kernels)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"error: cannot build the kernel: {error}", file=sys.stderr)
            return 2
        command = [sys.executable, __file__, *sys.argv[1:], "--libraries", folder]
        for kernel in options.kernels:
            variables = os.environ | sanitizer_variables() | {"EVOGYM_KERNEL": kernel}
            if subprocess.run(command, env=variables).returncode:
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
