"""A precision's kernels, compiled for this process's GPUs and handed to the launcher."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from evogym_physics.engine.gpu import GpuError
from evogym_physics.engine.gpu.driver import Driver
from evogym_physics.engine.gpu.library import built_library, needs_of
from evogym_physics.engine.gpu.nvrtc import compile_kernel, open_nvrtc
from evogym_physics.engine.plan import KernelTables, SlotTables


class Kernels(NamedTuple):
    architecture: str
    shared_bytes: int  # a world that needs more is stepped in scratch memory
    driver_version: int
    cubins: list[bytes]
    handles: Any  # a LoadedKernels of launching.h, which the launcher keeps reading


_loaded: dict[str, Kernels] = {}


def is_on_gpu() -> bool:
    return jax.default_backend() == "gpu"


def _ordinals() -> list[int]:
    return [device.local_hardware_id for device in jax.local_devices()]


def load(precision: str) -> Kernels:
    """Raises GpuError. `self_check` says whether they may be used."""
    launcher, driver = built_library(), Driver()
    gpus = [driver.gpu(ordinal) for ordinal in _ordinals()]
    architecture, *others = sorted({gpu.architecture for gpu in gpus})
    if others:
        raise GpuError("the GPUs differ in architecture: choose with CUDA_VISIBLE_DEVICES")
    nvrtc = open_nvrtc(driver.version // 1000)
    with ThreadPoolExecutor() as pool:
        compile_ = partial(compile_kernel, nvrtc, precision, architecture)
        compiled = list(pool.map(compile_, (False, True)))
    cubins = [kernel.cubin for kernel in compiled]
    in_shared, in_scratch = (driver.load(kernel.cubin, kernel.name) for kernel in compiled)
    shared_bytes = min(driver.allow_all_shared_memory(in_shared, gpu) for gpu in gpus)

    handles = (ctypes.c_void_p * 3)(driver.launch_address, in_shared, in_scratch)
    launcher[f"evogym_use_{precision}"](handles)
    _loaded[precision] = Kernels(architecture, shared_bytes, driver.version, cubins, handles)
    # The CPU's target has the same name, so that work which is put on the CPU still runs there.
    handler = jax.ffi.pycapsule(launcher[f"evogym_launch_{precision}"])
    jax.ffi.register_ffi_target(f"evogym_step_{precision}", handler, platform="CUDA")
    return _loaded[precision]


def unload(precision: str) -> None:
    """From here on a launch in that precision is an error."""
    if precision in _loaded:
        built_library()[f"evogym_use_{precision}"](None)
        del _loaded[precision]


def scratch_for(
    precision: str, tables: KernelTables | SlotTables, *, avoids_shared_memory: bool = False
) -> tuple[jax.ShapeDtypeStruct, ...]:
    """A handler may not allocate, so its working memory is among its results. A CPU's has none."""
    if precision not in _loaded:
        return ()
    needs = needs_of(tables)
    is_in_scratch = avoids_shared_memory or needs.memory > _loaded[precision].shared_bytes
    sizes = needs.memory if is_in_scratch else 0, needs.first_step_memory
    return tuple(jax.ShapeDtypeStruct((size,), np.uint8) for size in sizes)
