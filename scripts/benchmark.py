"""Times the official EvoGym and our simulator on the same random bodies and actions.

EvoGym gets one process for each core, and only its stepping is timed. Ours is timed as a whole
call of `evaluate_actions`, building the bodies included. Rates are in control steps per second.
"""

import argparse
import csv
import os
import platform
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from oracle import Job, OracleError, run_side_by_side
from oracle.interpreter import evogym_python, last_line
from oracle.workload import positive, random_workload

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# The sizes that options leave open: one task in under a minute, or all in about five.
_ONE_TASK = {"bodies": 256, "steps": None, "evogym_bodies": 4 * CORES, "repeats": 3}
_ALL_TASKS = {"bodies": 64, "steps": 100, "evogym_bodies": 2 * CORES, "repeats": 2}


class Timing(NamedTuple):
    rate: float
    compile_seconds: float
    evogym_rate: float | None


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def peak_megabytes() -> float:
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_a_unit / 1e6


def seconds_of(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def evogym_rate(task: ep.Task, bodies: np.ndarray, actions: np.ndarray, repeats: int) -> float:
    """The sum of the processes' rates, each from the best time of each of its episodes."""
    jobs = [
        Job(
            kind="time",
            task=task.id,
            body=body,
            actions=cell_actions[:, np.isin(body, (ep.H_ACT, ep.V_ACT))],
            repeats=repeats,
        )
        for body, cell_actions in zip(bodies, actions, strict=True)
    ]
    shares = run_side_by_side([jobs[core::CORES] for core in range(CORES)])
    return sum(
        sum(result["steps"][0] for result in share) / sum(min(r["seconds"]) for r in share)
        for share in shares
    )


def measure(task: ep.Task, options: argparse.Namespace) -> Timing:
    steps = min(options.steps or task.max_steps, task.max_steps)
    bodies, actions = random_workload(task, options.bodies, steps)
    steps_taken = 0

    def evaluate(count: int, max_steps: int) -> None:
        nonlocal steps_taken
        steps_taken = ep.evaluate_actions(
            task,
            bodies[:count],
            actions[:count],
            max_steps=max_steps,
            backend=options.backend,
            precision=options.precision,
        ).steps.sum()

    # One step of one body compiles all that the full call needs.
    compile_seconds = seconds_of(lambda: evaluate(1, 1))
    best = min(seconds_of(lambda: evaluate(len(bodies), steps)) for _ in range(options.repeats))
    theirs = None
    if not options.no_evogym:
        subset = slice(options.evogym_bodies)
        theirs = evogym_rate(task, bodies[subset], actions[subset], options.repeats)
    return Timing(steps_taken / best, compile_seconds, theirs)


def search_rate(task: ep.Task, options: argparse.Namespace) -> float:
    """From the end of the first generation, which holds the compilation, to the end of the last."""
    beside_python = shutil.which("evogym-search", path=sysconfig.get_path("scripts"))
    if not (program := beside_python or shutil.which("evogym-search")):
        raise ep.InputError("--search needs the evogym-search command. Install this package.")
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        run_dir = Path(folder, "run")
        overrides = {name: vars(options)[name] for name in ("generations", "backend", "precision")}
        overrides |= {"task": task.id, "run_dir": f"'{run_dir}'"}
        command = [program, *(f"{name}={value}" for name, value in overrides.items())]
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
        if done.returncode != 0:
            raise ep.InputError(f"evogym-search failed: {last_line(done.stderr)}")
        rows = list(csv.DictReader((run_dir / "metrics.csv").read_text().splitlines()))
    if len(rows) < 2:
        raise ep.InputError("the search ran only one generation. Give --generations 2 or more.")
    steps, seconds = (
        float(rows[-1][key]) - float(rows[0][key]) for key in ("env_steps", "seconds")
    )
    return steps / seconds


def report_one(task: ep.Task, options: argparse.Namespace) -> None:
    timing = measure(task, options)
    print(f"ours:   {timing.rate:9,.0f} steps/s, after {timing.compile_seconds:.1f} s of compiling")
    if timing.evogym_rate is not None:
        print(f"EvoGym: {timing.evogym_rate:9,.0f} steps/s")
        print(f"ratio:  {timing.rate / timing.evogym_rate:9.1f}")
    if options.search:
        rate = search_rate(task, options)
        print(f"search: {rate:9,.0f} steps/s, {rate / timing.rate:.0%} of ours")


def report_all(options: argparse.Namespace) -> None:
    def print_row(name: str, rate: float, compiling: float, theirs: float | None) -> None:
        comparison = "- | -" if theirs is None else f"{theirs:,.0f} | {rate / theirs:.1f}"
        print(f"| {name} | {rate:,.0f} | {comparison} | {compiling:.1f} |", flush=True)

    print("| task | ours, steps/s | EvoGym, steps/s | ratio | compiling, s |")
    print("|---|--:|--:|--:|--:|")
    timings = []
    for task_id in ep.TASK_IDS:
        timings.append(measure(ep.get_task(task_id), options))
        print_row(task_id, *timings[-1])
        jax.clear_caches()
    means = [
        None if None in column else float(np.exp(np.mean(np.log(column))))
        for column in zip(*timings, strict=True)
    ]
    print_row("**geometric mean**", *Timing._make(means))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", default="Walker-v0", help="a task's id, or `all` for a Markdown table")
    add("--bodies", type=positive, help="256 by default, or 64 for all tasks")
    add("--steps", type=positive, help="the task's time limit by default, or 100 for all tasks")
    add("--evogym-bodies", type=positive, help="EvoGym runs the first so many: 4 a core, or 2")
    add("--repeats", type=positive, help="the best counts: of 3 by default, or 2 for all tasks")
    add("--backend", choices=("native", "jax"), default="native")
    add("--precision", choices=("float64", "float32"), default="float64")
    add("--no-evogym", action="store_true", help="time only our simulator")
    add("--search", action="store_true", help="time evogym-search on the task too")
    add("--generations", type=positive, default=10, help="of that search")
    options = parser.parse_args()
    for name, value in (_ALL_TASKS if options.task == "all" else _ONE_TASK).items():
        setattr(options, name, getattr(options, name) or value)
    options.evogym_bodies = min(options.evogym_bodies, options.bodies)
    if options.search and options.task == "all":
        parser.error("--search takes one task, not all")
    if not options.no_evogym and options.evogym_bodies < CORES:
        parser.error(f"EvoGym needs at least {CORES} bodies to use every core")
    return options


def main() -> int:
    options = parse_options()
    try:
        task = None if options.task == "all" else ep.get_task(options.task)
        backend = ep.choose_backend(options.backend)
        if not options.no_evogym:
            evogym_python()  # so that a missing EvoGym shows before our timing, not after it
        length = f"up to {options.steps} steps" if options.steps else "full episodes"
        print(f"{processor()}, {CORES} cores; JAX {jax.__version__} on {jax.default_backend()}")
        print(
            f"{task.id if task else 'All tasks'}: {options.bodies} bodies, {length},"
            f" {options.precision}, {backend.name} ({backend.reason}), best of {options.repeats}"
        )
        if not options.no_evogym:
            print(f"EvoGym: the first {options.evogym_bodies} bodies, in {CORES} processes")
        print(flush=True)
        if task is None:
            report_all(options)
        else:
            report_one(task, options)
    except (ep.InputError, OracleError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"\nPeak resident memory of this process: {peak_megabytes():,.0f} MB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
