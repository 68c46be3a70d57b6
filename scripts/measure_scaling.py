"""How our simulator's time and memory grow, as Markdown tables. It needs no EvoGym."""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

import evogym_physics as ep
from oracle.workload import positive, random_workload, sinusoids
from timing import (
    Timing,
    describe_machine,
    peak_memory,
    print_heading,
    print_row,
    time_population,
    usable_cores,
)

_WALKER = "Walker-v0"


def _how(options: argparse.Namespace) -> dict[str, Any]:
    return {"backend": options.backend, "precision": options.precision}


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_on_cores(cores: list[int], options: argparse.Namespace) -> Timing:
    os.environ["EVOGYM_THREADS"] = str(len(cores))
    if hasattr(os, "sched_setaffinity"):  # so that XLA's own threads get no more either
        os.sched_setaffinity(0, cores)
    task = ep.get_task(_WALKER)
    workload = random_workload(task, options.bodies or 256, options.steps or task.max_steps)
    return time_population(task, *workload, options.repeats, **_how(options))


def threads(options: argparse.Namespace) -> None:
    """Walker-v0 on 1, 2, 4 and so on of the cores, each in a new process."""
    cores = usable_cores()
    print_heading("cores", "steps/s", "against one core")
    rates = []
    for count in sorted({2**power for power in range(len(cores).bit_length())} | {len(cores)}):
        rates.append(in_new_process(time_on_cores, cores[:count], options).rate)
        print_row(count, f"{rates[-1]:,.0f}", f"{rates[-1] / rates[0]:.2f}")


def voxels(options: argparse.Namespace) -> None:
    """Square bodies of random materials, with no empty cell, on Walker-v0."""
    print_heading("body", "voxels", "steps/s", "µs a step", "µs a voxel", "compiling, s")
    rng = np.random.default_rng(0)
    for side in (5, 6, 8, 10, 12, 16):
        shape = options.bodies or 128, side, side
        bodies = rng.choice([ep.RIGID, ep.SOFT, ep.H_ACT, ep.V_ACT], shape)
        actions = np.array([sinusoids((side, side), options.steps or 200, rng) for _ in bodies])
        rate, compiling = time_population(
            ep.get_task(_WALKER), bodies, actions, options.repeats, **_how(options)
        )
        micros = f"{1e6 / rate:.1f}", f"{1e6 / rate / side**2:.2f}"
        print_row(f"{side}×{side}", side**2, f"{rate:,.0f}", *micros, f"{compiling:.1f}")


def terrain(options: argparse.Namespace) -> None:
    """The same walkers on longer and longer static ground."""
    print_heading("ground, cells", "steps/s", "µs a step", "compiling, s")
    walker = ep.get_task(_WALKER)
    workload = random_workload(walker, options.bodies or 128, options.steps or walker.max_steps)
    tasks = {}
    for length in (100, 300, 1000, 3000):
        world = ep.EvoWorld()
        world.add_from_array("ground", np.full((1, length), ep.FIXED), 0, 0)
        tasks[length] = replace(walker, id=f"Walker-{length}", world=world)
    rounds = [  # in turns, so that a machine that drifts slows them alike
        [time_population(task, *workload, 1, **_how(options)) for task in tasks.values()]
        for _ in range(options.repeats)
    ]
    for length, timings in zip(tasks, zip(*rounds, strict=True), strict=True):
        rate, compiling = max(timing.rate for timing in timings), timings[0].compile_seconds
        print_row(f"{length:,}", f"{rate:,.0f}", f"{1e6 / rate:.1f}", f"{compiling:.1f}")


def measure_memory(count: int, side: int, options: argparse.Namespace) -> tuple[Timing, int, int]:
    """The timing, the process's peak in bytes, and the actions' share of that."""
    task = replace(ep.get_task(_WALKER), grid=(side, side))
    bodies, actions = random_workload(task, count, options.steps or task.max_steps)
    timing = time_population(task, bodies, actions, min(2, options.repeats), **_how(options))
    return timing, peak_memory(), actions.nbytes


def memory(options: argparse.Namespace) -> None:
    """One call on Walker-v0 for each number and size of random bodies, each in a new process."""
    print_heading("bodies", "peak, MB", "of which actions, MB", "steps/s", "compiling, s")
    count = options.bodies or 256
    for times, side in (1, 5), (10, 5), (1, 10):
        timing, *sizes = in_new_process(measure_memory, times * count, side, options)
        megabytes = (f"{size / 1e6:,.0f}" for size in sizes)
        rates = f"{timing.rate:,.0f}", f"{timing.compile_seconds:.1f}"
        print_row(f"{times * count:,} of {side}×{side}", *megabytes, *rates)


def main() -> int:
    curves = {curve.__name__: curve for curve in (threads, voxels, terrain, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("curves", nargs="+", choices=curves)
    add("--bodies", type=positive, help="by default a number that suits the curve")
    add("--steps", type=positive, help="full episodes by default, or 200 for voxels")
    add("--repeats", type=positive, default=3, help="the best counts")
    add("--backend", choices=("native", "jax"), default="native")
    add("--precision", choices=("fast", "float64", "float32"), default="fast")
    options = parser.parse_args()
    try:
        print(describe_machine(options.backend, options.precision))
        for name in options.curves:
            print(f"\n{curves[name].__doc__}")
            curves[name](options)
    except ep.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
