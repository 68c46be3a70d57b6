"""Compiling the team kernel with NVRTC, which comes with JAX's CUDA plugin and needs no GPU."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evogym_physics.engine.gpu import GpuError
from evogym_physics.engine.gpu.cache import cached
from evogym_physics.engine.gpu.library import source_folder

# By CUDA's major version: where pip puts it, under nvidia/.
_PACKAGES = {13: "cu13", 12: "cuda_nvrtc"}

_LAUNCHES = {
    "fast": "FastLaunch",
    "float32": "ExactLaunch<float>",
    "float64": "ExactLaunch<double>",
}

# Of a thread. With more, registers and not shared memory would limit the walkers on an H100's SM.
_MOST_REGISTERS = {"fast": 80, "float32": 128, "float64": 128}


class Version(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Compiled(NamedTuple):
    name: str  # of the kernel
    cubin: bytes
    log: str  # with the assembler's count of registers and spills


@cache
def open_nvrtc(newest: int = max(_PACKAGES)) -> ctypes.CDLL:
    """pip's, else the system's. A driver loads nothing from a later major version than its own."""
    names = {_PACKAGES[major]: f"libnvrtc.so.{major}" for major in _PACKAGES if major <= newest}
    in_packages = [Path(at, "nvidia", key, "lib", names[key]) for key in names for at in sys.path]
    for place in [*filter(Path.is_file, in_packages), *names.values()]:
        try:
            # NVRTC opens this by name when it compiles, and not every release looks beside itself.
            for builtins in (
                place.parent.glob("libnvrtc-builtins.so.*") if place in in_packages else ()
            ):
                ctypes.CDLL(str(builtins))
            nvrtc = ctypes.CDLL(str(place))
        except OSError:
            continue
        nvrtc.nvrtcGetErrorString.restype = ctypes.c_char_p
        return nvrtc
    raise GpuError('NVRTC was not found: pip install "evogym-search[cuda]" brings it')


def version_of(nvrtc: ctypes.CDLL) -> Version:
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return Version(major.value, minor.value)


def _output(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, kind: str) -> bytes:
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{kind}Size"](program, ctypes.byref(size))
    content = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{kind}"](program, content)
    return content.raw


def _compile(nvrtc: ctypes.CDLL, source: Path, options: list[str]) -> bytes:
    """The log, a zero byte, and the cubin."""
    program, main = ctypes.c_void_p(), b'#include "cuda/kernel.cu"'
    words = [os.fsencode(word) for word in (*options, f"--include-path={source}")]
    code = nvrtc.nvrtcCreateProgram(ctypes.byref(program), main, b"evogym.cu", 0, None, None)
    try:
        array = (ctypes.c_char_p * len(words))(*words)
        code = code or nvrtc.nvrtcCompileProgram(program, len(words), array)
        log = _output(nvrtc, program, "ProgramLog").rstrip(b"\0")
        if not code:
            return log + b"\0" + _output(nvrtc, program, "CUBIN")
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    errors = [line for line in log.splitlines() if b"error" in line]
    cause = (errors[0] if errors else nvrtc.nvrtcGetErrorString(code)).decode(errors="replace")
    raise GpuError(f"NVRTC {version_of(nvrtc)} did not compile it: {cause}")


def compile_kernel(
    nvrtc: ctypes.CDLL, precision: str, architecture: str, in_scratch: bool
) -> Compiled:
    """For an architecture such as "sm_90", and for worlds in shared memory or in scratch."""
    name = f"evogym_{precision}_in_{'scratch' if in_scratch else 'shared'}"
    options = [
        f"--define-macro=EVOGYM_NAME={name}",
        f"--gpu-architecture={architecture}",
        f"--define-macro=EVOGYM_LAUNCH={_LAUNCHES[precision]}",
        f"--define-macro=EVOGYM_IN_SCRATCH={int(in_scratch)}",
        f"--maxrregcount={_MOST_REGISTERS[precision]}",
        "--std=c++17",
        "--device-as-default-execution-space",
        "--fmad=false",  # only the source says what is fused: ties decide the first contacts
        "--ptxas-options=--verbose",
    ]
    if version_of(nvrtc) >= (12, 9):
        options.append("--no-cache")  # what comes from the driver's cache has no log
    source = source_folder()
    files = sorted(path for part in ("common", "cuda") for path in (source / part).glob("*.*"))
    key = version_of(nvrtc), options, [(path.name, path.read_bytes()) for path in files]
    log, _, cubin = cached(key, lambda: _compile(nvrtc, source, options)).partition(b"\0")
    return Compiled(name, cubin, log.decode(errors="replace"))
