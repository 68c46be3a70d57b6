"""What the benchmark scripts share: timing our simulator, and printing Markdown tables."""

import os
import platform
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.engine.native import thread_count


class Timing(NamedTuple):
    rate: float  # control steps a second
    compile_seconds: float


def seconds_of(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def time_population(
    task: ep.Task, bodies: np.ndarray, actions: np.ndarray, repeats: int, **options: Any
) -> Timing:
    """The best of some whole calls of `evaluate_actions`, building the bodies included."""
    jax.config.update("jax_enable_compilation_cache", False)
    evaluate = partial(ep.evaluate_actions, task, bodies, actions, **options)
    # One step compiles all that the full call needs.
    first, second = (seconds_of(partial(evaluate, max_steps=1)) for _ in range(2))
    steps: list[int] = []
    best = min(seconds_of(lambda: steps.append(evaluate().steps.sum())) for _ in range(repeats))
    return Timing(steps[0] / best, first - second)


def peak_memory() -> int:
    """In bytes. On Linux `ru_maxrss` starts from the parent's peak, so it is not used there."""
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    import resource  # which Windows lacks

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # macOS counts bytes


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def describe_machine(backend: str, *precisions: str) -> str:
    choices = {
        name: ep.choose_backend(backend, precision=name) for name in precisions or ["float64"]
    }
    return "; ".join(
        [
            f"{_processor()}, {len(usable_cores())} cores, {thread_count()} threads",
            f"JAX {jax.__version__} on {jax.default_backend()}",
            *(f"{name}: {choice.name} ({choice.reason})" for name, choice in choices.items()),
        ]
    )


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*titles: str) -> None:
    """Of a table with a column of names, and then columns of numbers."""
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1), flush=True)
