"""Running a function over a population in padded chunks of one size, on every core or device.

So a new population size compiles nothing, memory does not grow with the population, and a robot's
score depends neither on its neighbours nor on the number of devices.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from math import ceil
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from evogym_physics.engine import native
from evogym_physics.tasks.staging import Stage
from evogym_physics.world.voxels import EMPTY

Chunked = Callable[[Any, Any], Any]  # (rows, what they share) -> rows; it must be hashable

_AXIS = "robots"


def default_size(stage: Stage, records_positions: bool) -> int:
    """The fast kernel refills its lanes from the chunk as episodes end, so it has a larger one.

    An H100 has room for some 1,500 walkers at once in "fast", and 1,000 in float64. The kernel
    skips padding, which takes memory all the same, and most where paths are recorded.
    """
    if jax.default_backend() == "cpu":
        return 64 if stage.is_in_lanes else 16
    if records_positions:
        return 64
    return 4096 if stage.is_in_lanes else 1024


def alike_together(bodies: np.ndarray) -> np.ndarray:
    """An order in which the fast kernel's groups are small unions.

    Equal bodies follow each other, and so do those whose cells touch by a corner alone at the same
    places: each such place adds a point and three springs. The costliest come first.
    """
    present = bodies != EMPTY
    upper, lower = present[:, :-1], present[:, 1:]
    falls = upper[..., :-1] & lower[..., 1:] & ~upper[..., 1:] & ~lower[..., :-1]
    rises = upper[..., 1:] & lower[..., :-1] & ~upper[..., :-1] & ~lower[..., 1:]
    keys = bodies, -(falls + 2 * rises)  # the last entry of the last one counts most
    return np.lexsort(np.concatenate([key.reshape(len(bodies), -1).T for key in keys]))


@lru_cache(maxsize=64)
def _compiled(function: Chunked, mesh: Mesh | None) -> Chunked:
    def run_chunk(rows: Any, shared: Any) -> Any:
        return function(rows, shared)

    if mesh is None:
        return jax.jit(run_chunk)
    # Plain jit over sharded rows would silently run all of them on every device.
    specs = PartitionSpec(_AXIS), PartitionSpec()
    return jax.jit(
        jax.shard_map(run_chunk, mesh=mesh, in_specs=specs, out_specs=specs[0], check_vma=False)
    )


def _slots(count: int, size: int, devices: int) -> np.ndarray:
    """Where a block has its rows. Each device gets its share, however short the block."""
    device, turn = np.divmod(np.arange(count), max(1, ceil(count / devices)))
    return device * size + turn


def _padded(rows: Any, chosen: np.ndarray, size: int, devices: int) -> Any:
    def pad(array: np.ndarray) -> np.ndarray:
        if len(chosen) == size * devices:
            return array[chosen]
        block = np.zeros((size * devices, *array.shape[1:]), array.dtype)
        block[_slots(len(chosen), size, devices)] = array[chosen]
        return block

    return jax.tree.map(pad, rows)


def _on_threads(run: Callable[[int], Any], starts: range, threads: int) -> list[Any]:
    """XLA runs a chunk's small operations one after another, so each core takes its own chunks."""
    waiting, results, is_float64 = iter(starts), {}, jax.enable_x64.value
    has_failed = threading.Event()

    def work() -> None:
        with jax.enable_x64(is_float64), native.sharing_cores():
            while not has_failed.is_set() and (start := next(waiting, None)) is not None:
                results[start] = run(start)

    with ThreadPoolExecutor(threads) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(threads)]:
                worker.result()
        finally:
            has_failed.set()
    return [results[start] for start in starts]


def run_in_chunks(
    function: Chunked,
    rows: Any,
    shared: Any,
    size: int,
    keep: Callable[[Any], Any] = lambda result: result,
    order: np.ndarray | None = None,
) -> Any:
    """`function(rows, shared)`, jitted, on `size` rows at a time on each core or device.

    `rows` are NumPy arrays, for which zeros must be cheap padding. `keep` trims each result.
    They are run in `order`, if one is given, and come back in their own.
    """
    devices, count = jax.local_devices(), len(jax.tree.leaves(rows)[0])
    order = np.arange(count) if order is None else order
    mesh = Mesh(devices, (_AXIS,)) if len(devices) > 1 else None
    compiled, block = _compiled(function, mesh), size * len(devices)
    shared = jax.device_put(shared, mesh and NamedSharding(mesh, PartitionSpec()))

    def run(start: int) -> Any:
        padded = _padded(rows, order[start : start + block], size, len(devices))
        return jax.device_get(keep(compiled(padded, shared)))

    starts = range(0, count, block)
    threads = min(len(starts), native.thread_count())
    if mesh is None and jax.default_backend() == "cpu" and threads > 1:
        run(count)  # all padding: compiles once, and not in every thread
        results = _on_threads(run, starts, threads)
    else:
        results = list(map(run, starts))

    def joined(*chunks: np.ndarray) -> np.ndarray:
        whole = np.empty((count, *chunks[0].shape[1:]), chunks[0].dtype)
        for start, chunk in zip(starts, chunks, strict=True):
            chosen = order[start : start + block]
            whole[chosen] = chunk[_slots(len(chosen), size, len(devices))]
        return whole

    return jax.tree.map(joined, *results)
