"""The few calls of the CUDA driver API that load a kernel. None of them needs a context."""

import ctypes
from typing import Any, NamedTuple

from evogym_physics.engine.gpu import GpuError

LIBRARY = "libcuda.so.1"

_OLDEST_VERSION = 12000  # the first with libraries that belong to no context

# From cuda.h.
_COMPUTE_CAPABILITY_MAJOR, _COMPUTE_CAPABILITY_MINOR = 75, 76
_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
_SHARED_SIZE_BYTES, _MAX_DYNAMIC_SHARED_SIZE_BYTES = 1, 8


class Gpu(NamedTuple):
    handle: int
    architecture: str  # such as "sm_90"
    shared_bytes: int  # the most that a block may ask for


class Driver:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL(LIBRARY)
        except OSError as error:
            raise GpuError(f"NVIDIA's driver did not load: {error}") from None
        self._call("cuInit", 0)
        self.version = self._number("cuDriverGetVersion")  # 12040 for CUDA 12.4
        if self.version < _OLDEST_VERSION:
            raise GpuError("NVIDIA's driver is older than CUDA 12")
        self.launch_address = ctypes.cast(self._library.cuLaunchKernel, ctypes.c_void_p).value

    def gpu(self, ordinal: int) -> Gpu:
        handle = self._number("cuDeviceGet", ordinal)
        major, minor, shared_bytes = (
            self._number("cuDeviceGetAttribute", attribute, handle)
            for attribute in (
                _COMPUTE_CAPABILITY_MAJOR,
                _COMPUTE_CAPABILITY_MINOR,
                _MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )
        )
        return Gpu(handle, f"sm_{major}{minor}", shared_bytes)

    def load(self, cubin: bytes, name: str) -> ctypes.c_void_p:
        """The kernel of that name. It stays loaded until the process ends."""
        library, kernel, no_options = ctypes.c_void_p(), ctypes.c_void_p(), (None, None, 0)
        self._call("cuLibraryLoadData", ctypes.byref(library), cubin, *no_options, *no_options)
        self._call("cuLibraryGetKernel", ctypes.byref(kernel), library, name.encode())
        return kernel

    def allow_all_shared_memory(self, kernel: ctypes.c_void_p, gpu: Gpu) -> int:
        """A launch gets 48 KiB at most without this. Returns the bytes that it may now ask for."""
        fixed = self._number("cuKernelGetAttribute", _SHARED_SIZE_BYTES, kernel, gpu.handle)
        most = gpu.shared_bytes - fixed
        self._call("cuKernelSetAttribute", _MAX_DYNAMIC_SHARED_SIZE_BYTES, most, kernel, gpu.handle)
        return most

    def _number(self, function: str, *arguments: Any) -> int:
        result = ctypes.c_int()
        self._call(function, ctypes.byref(result), *arguments)
        return result.value

    def _call(self, function: str, *arguments: Any) -> None:
        if code := self._library[function](*arguments):
            name = ctypes.c_char_p()
            self._library.cuGetErrorName(code, ctypes.byref(name))
            raise GpuError(f"{function} failed with {name.value.decode() if name.value else code}")
