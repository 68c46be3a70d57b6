"""The way to a GPU, with a mock of its driver: compiling, the cache, loading, the launch, the
self-check and every fallback.

The mock runs the kernel's source itself, so NVRTC gets an empty kernel here, which is quick.
scripts/compile_for_gpu.py compiles the real one.
"""

import ctypes
import logging
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import jaxlib
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.engine import backend, native
from evogym_physics.engine.gpu import GpuError, driver, kernels, library, nvrtc, self_check
from evogym_physics.engine.libraries import PRECISIONS
from helpers import random_bodies, waves

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="JAX has CUDA on Linux alone")

CHECKOUT = Path(__file__).parents[3]
EMPTY_KERNEL = 'extern "C" __global__ void EVOGYM_NAME() {}\n'


@pytest.fixture(scope="module")
def mock_driver(running_team, tmp_path_factory):
    path = tmp_path_factory.mktemp("driver") / "libmock.so"
    folders = CHECKOUT / "physics/kernel", Path(jaxlib.__file__).with_name("include")
    flags = "-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-DEVOGYM_INLINE=inline"
    source = Path(__file__).with_name("mock_driver.cc")
    command = os.environ.get("CXX", "c++"), *flags, *(f"-I{folder}" for folder in folders)
    subprocess.run([*command, source, "-o", path], check=True)
    mock = ctypes.CDLL(str(path))
    mock.mock_adopt.restype = ctypes.c_void_p
    return mock


@pytest.fixture
def gpu(mock_driver, monkeypatch, tmp_path):
    """A process that believes it has two GPUs. Its launches reach the mock through XLA's CPU."""
    source = tmp_path / "source/cuda/kernel.cu"
    source.parent.mkdir(parents=True)
    source.write_text(EMPTY_KERNEL)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("EVOGYM_KERNEL", raising=False)
    monkeypatch.setattr(nvrtc, "source_folder", lambda: source.parents[1])
    monkeypatch.setattr(driver, "LIBRARY", mock_driver._name)
    monkeypatch.setattr(kernels, "is_on_gpu", lambda: True)
    monkeypatch.setattr(kernels, "_ordinals", lambda: [0, 1])

    def new_process():
        self_check._verdicts.clear()
        backend._say_once.cache_clear()
        for precision in PRECISIONS:
            kernels.unload(precision)

    launchers = [library.built_library()[f"evogym_launch_{name}"] for name in PRECISIONS]
    adapters = [ctypes.c_void_p(mock_driver.mock_adopt(*each)) for each in enumerate(launchers)]
    with native.running_team():  # which puts things back
        native._best_kernel().library.evogym_hand_over(*adapters)
        yield SimpleNamespace(
            source=source,
            cache=tmp_path / "cache",
            launches=(ctypes.c_int * 4).in_dll(mock_driver, "mock_launches"),
            fault=lambda name: monkeypatch.setenv("MOCK_DRIVER_FAULT", name),
            new_process=new_process,
        )
    new_process()


@pytest.fixture
def trusted(gpu, monkeypatch):
    """Without the time of a self-check. It lists the precisions that would have had one."""
    gpu.checked = []
    monkeypatch.setattr(self_check, "_check", lambda name, device: gpu.checked.append(name))
    return gpu


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_kernel_passes_its_self_check_even_when_first_asked_for_under_jit(gpu, precision):
    choices, before = [], gpu.launches[0]
    jax.jit(lambda: choices.append(ep.choose_backend(precision=precision)))()
    assert choices == [("native", "the team kernel, on CUDA for sm_90")]
    assert gpu.launches[0] == before + 2  # in shared memory, and in scratch


def test_xla_may_record_the_launch_in_a_command_buffer(mock_driver):
    team = library.built_library()
    assert mock_driver.mock_is_for_command_buffers(team.evogym_launch_fast)
    assert not mock_driver.mock_is_for_command_buffers(team.evogym_step_fast)


@pytest.mark.parametrize("fault", ["none", "little shared memory"])
def test_a_control_step_of_a_batch_is_one_launch_wherever_the_worlds_fit(trusted, fault):
    trusted.fault(fault)
    bodies = random_bodies(3, (3, 2))
    actions = waves(bodies, 2).swapaxes(0, 1)

    def play():
        batch = ep.make_batch("Walker-v0", bodies, precision="fast", backend="native")
        # A member's own step, since the batch's would keep the first case's compilation.
        step = jax.jit(lambda *rows: batch.members.map(type(batch.members.own).advance, *rows)[0])
        return jax.device_get(step(step(batch.reset()[1], actions[0]), actions[1]))

    before, state = trusted.launches[0], play()
    count, blocks, threads, shared_bytes = trusted.launches
    assert (count - before, blocks, threads) == (2, 3, 32)
    assert (shared_bytes > 0) == (fault == "none")
    with native.running_team():
        np.testing.assert_allclose(state.motion.positions, play().motion.positions, atol=1e-6)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("no device", "cuInit failed with CUDA_ERROR_NO_DEVICE"),
        ("old driver", "older than CUDA 12"),
        ("mixed", "the GPUs differ in architecture"),
        ("unknown architecture", "did not compile it: .*gpu-architecture"),
        ("no load", "cuLibraryLoadData failed with 1"),
        ("no launch", "the launch failed with CUDA error 719"),
        ("wrong in shared", "off the JAX backend in its self-check"),
        ("wrong in scratch", "off the JAX backend in its self-check"),
        ("no sink depth", "nan off the JAX backend in its self-check"),
        ("no driver", "NVIDIA's driver did not load"),
        ("no launcher", "its launcher is not built"),
        ("bad source", "did not compile it: .*kernel.cu.*error"),
        ("turned off", "EVOGYM_KERNEL turns it off"),
    ],
)
def test_auto_falls_back_and_says_why_and_native_stops(gpu, fault, reason, monkeypatch, caplog):
    gpu.fault(fault)
    if fault == "no driver":
        monkeypatch.setattr(driver, "LIBRARY", str(gpu.cache / "absent.so"))
    if fault == "no launcher":
        monkeypatch.setattr(library, "team_library", lambda: None)
    if fault == "bad source":
        gpu.source.write_text("not C++")
    if fault == "turned off":
        monkeypatch.setenv("EVOGYM_KERNEL", "none")
    with caplog.at_level(logging.WARNING, "evogym_physics"):
        choice, again = (ep.choose_backend(precision="fast") for _ in range(2))
    with pytest.raises(ep.InputError, match=f"{reason}.*Use backend=jax") as refusal:
        ep.make_batch("Walker-v0", random_bodies(1), backend="native", precision="fast")
    assert choice == again
    assert choice.name == "jax"
    assert choice.reason in str(refusal.value)
    assert caplog.text.count("This runs on the JAX backend") == 1
    assert not kernels._loaded


def test_a_failed_check_is_not_remembered_as_a_pass(gpu):
    gpu.fault("no launch")
    for _ in range(2):
        gpu.new_process()
        assert ep.choose_backend(precision="fast").name == "jax"


def test_without_nvrtc_the_reason_names_the_extra():
    with pytest.raises(GpuError, match=r"evogym-search\[cuda\]"):
        nvrtc.open_nvrtc(11)


def test_work_is_repeated_only_when_what_it_depends_on_has_changed(trusted, monkeypatch):
    compiled, compile_ = [], nvrtc._compile
    monkeypatch.setattr(nvrtc, "_compile", lambda *given: compiled.append(1) or compile_(*given))

    def work_of_a_new_process():
        trusted.new_process(), compiled.clear(), trusted.checked.clear()
        assert ep.choose_backend(precision="float64").name == "native"
        return len(compiled), len(trusted.checked)

    assert work_of_a_new_process() == (2, 1)
    assert work_of_a_new_process() == (0, 0)
    trusted.fault("newer driver")
    assert work_of_a_new_process() == (0, 1)
    monkeypatch.setattr(self_check, "library_path", lambda: Path(__file__))  # another launcher
    assert work_of_a_new_process() == (0, 1)
    trusted.source.write_text(EMPTY_KERNEL.replace("{}", "{ __trap(); }"))
    assert work_of_a_new_process() == (2, 1)
    for entry in trusted.cache.rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:-40])
    assert work_of_a_new_process() == (2, 1)
    assert work_of_a_new_process() == (0, 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(trusted.source))  # a file, so nothing can be kept
    assert work_of_a_new_process() == work_of_a_new_process() == (2, 1)


def test_the_cubin_has_the_kernel_that_is_asked_of_the_driver(gpu):
    compiled = nvrtc.compile_kernel(nvrtc.open_nvrtc(), "fast", "sm_80", True)
    assert compiled.name == "evogym_fast_in_scratch"
    assert f".text.{compiled.name}".encode() in compiled.cubin
    assert "sm_80" in compiled.log
