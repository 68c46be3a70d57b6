"""Compiles the CUDA kernel with NVRTC, which needs no GPU, and prints what it takes of one.

The occupancy follows from NVIDIA's limits for an A100 (sm_80) and an H100 (sm_90).
"""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.build.instance import assemble
from evogym_physics.engine import kernel_tables
from evogym_physics.engine.batching import pick
from evogym_physics.engine.gpu import GpuError, nvrtc
from evogym_physics.engine.gpu.library import Needs, needs_of, team_library
from evogym_physics.engine.libraries import PRECISIONS
from evogym_physics.engine.plan import unprepared_plan
from evogym_physics.tasks.episode import robot_mesh
from timing import print_heading, print_row

_TASKS = "Walker-v0", "CaveCrawler-v0"  # the second has the most points and springs of the 32

# Of one SM.
_SHARED_BYTES = {"sm_80": 164 * 1024, "sm_90": 228 * 1024}
_RESERVED_FOR_A_BLOCK = 1024  # bytes of that
_MOST_BLOCKS, _MOST_WARPS, _WARP = 32, 64, 32
_QUARTERS, _REGISTERS_IN_A_QUARTER = 4, 16384


class Variant(NamedTuple):
    precision: str
    architecture: str
    in_scratch: bool


def registers_of(kernel: nvrtc.Compiled) -> int:
    return int(re.findall(r"Used (\d+) registers", kernel.log)[0])


def spills_of(kernel: nvrtc.Compiled, function: str) -> str:
    pattern = rf"properties for \S*{function}.*\n.* (\d+) bytes spill stores, (\d+) bytes spill"
    return "".join(" / ".join(found) for found in re.findall(pattern, kernel.log))


def needs_on(task_id: str, precision: str) -> Needs:
    task = ep.get_task(task_id)

    def tables(body: jax.Array) -> Any:
        world = assemble(robot_mesh(task, body), pick(task.layouts, 0).scenery)
        cells = world.collision_data, world.static_collider_data
        plan = unprepared_plan(world.sim_state, world.topology, ep.PhysicsConstants(), *cells)
        return kernel_tables.for_precision(plan, precision)

    return needs_of(jax.eval_shape(tables, np.zeros(task.grid, np.int32)))


def blocks_on_an_sm(architecture: str, threads: int, registers: int, shared_bytes: int) -> int:
    """Registers are handed out in eights, and shared memory in units of 128 bytes."""
    by_registers = _QUARTERS * (_REGISTERS_IN_A_QUARTER // (_WARP * 8 * ceil(registers / 8)))
    taken = 128 * ceil((shared_bytes + _RESERVED_FOR_A_BLOCK) / 128)
    by_warps = min(by_registers, _MOST_WARPS) // (threads // _WARP)
    return min(_MOST_BLOCKS, by_warps, _SHARED_BYTES[architecture] // taken)


def print_occupancy(kernels: dict[Variant, nvrtc.Compiled]) -> None:
    print_heading("task", "precision", "for", "threads", "bytes", "in", "worlds an SM", "occupancy")
    for task_id, precision in product(_TASKS, ("fast", "float64")):
        threads, memory, _ = needs_on(task_id, precision)
        for architecture, shared_bytes in _SHARED_BYTES.items():
            in_scratch = memory > shared_bytes - _RESERVED_FOR_A_BLOCK
            row = task_id, precision, architecture, threads, f"{memory:,}"
            if kernel := kernels.get(Variant(precision, architecture, in_scratch)):
                taken = threads, registers_of(kernel), 0 if in_scratch else memory
                blocks = blocks_on_an_sm(architecture, *taken)
                share = blocks * threads / _WARP / _MOST_WARPS
                print_row(*row, "scratch" if in_scratch else "shared", blocks, f"{share:.0%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="only fast and float64, and only in shared memory"
    )
    if parser.parse_args().quick:
        choices = product(("fast", "float64"), _SHARED_BYTES, [False])
    else:
        choices = product(PRECISIONS, _SHARED_BYTES, [False, True])
    variants = [Variant(*choice) for choice in choices]
    if team_library() is None or sys.platform != "linux":
        print("Nothing was compiled: this needs Linux and a built kernel.", file=sys.stderr)
        return 1 if os.environ.get("CI") else 0
    try:
        compiler = nvrtc.open_nvrtc()
        with ThreadPoolExecutor(ep.thread_count()) as pool:
            compiled = pool.map(lambda variant: nvrtc.compile_kernel(compiler, *variant), variants)
            kernels = dict(zip(variants, compiled, strict=True))
    except GpuError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"NVRTC {nvrtc.version_of(compiler)}. Spills are bytes of stores / loads in the code.")
    print_heading("kernel", "for", "registers", "spills", "spills of an episode's first step")
    for variant, kernel in kernels.items():
        spills = spills_of(kernel, kernel.name), spills_of(kernel, "step_from_spawn")
        print_row(kernel.name, variant.architecture, registers_of(kernel), *spills)
    print_occupancy(kernels)
    return 0


if __name__ == "__main__":
    sys.exit(main())
