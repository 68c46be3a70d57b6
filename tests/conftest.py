import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gymnasium
import jax
import pytest

from evogym_physics.engine.native import load_kernel
from evogym_search.cli import main


def quick_compiler_flags():
    flags = ["--xla_backend_optimization_level=0", "--xla_llvm_disable_expensive_passes=true"]
    if jax.__version_info__ < (0, 11):  # XLA aborts on a flag that it no longer knows
        flags += ["--xla_cpu_use_fusion_emitters=false", "--xla_cpu_parallel_codegen_split_count=1"]
    return " ".join(flags)


def pytest_configure(config):
    """Compilation is most of the tests' time, so it is hurried, and its results are shared.

    With XLA_FLAGS set, even to nothing, the tests run on the code that users get.
    """
    os.environ.setdefault("XLA_FLAGS", quick_compiler_flags())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones spin, and starve other workers
    cache = Path(config.rootpath, ".pytest_cache", "jax")
    settings = {"compilation_cache_dir": str(cache), "persistent_cache_min_compile_time_secs": 0.2}
    for name, value in settings.items():
        jax.config.update(f"jax_{name}", value)
        os.environ[f"JAX_{name.upper()}"] = str(value)


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("it needs signals, links or file names that Windows lacks")


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def undoing_install(monkeypatch):
    """Takes back what `compat.install()` and the imports after it do to this process."""
    registered = set(gymnasium.registry)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    with mock.patch.dict(os.environ):
        yield
    for name in set(gymnasium.registry) - registered:
        if "/" not in name:  # importing evogym_physics.gym registers its own only once
            del gymnasium.registry[name]
    for name in [name for name in sys.modules if name.partition(".")[0] == "evogym"]:
        del sys.modules[name]


@pytest.fixture
def native():
    """For tests that need the kernel. CI has a compiler, so there a missing kernel is a failure."""
    if load_kernel() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the C++ kernel is not built")
    return "native"


@pytest.fixture(params=["native", "jax"])
def backend(request):
    return request.getfixturevalue("native") if request.param == "native" else "jax"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process and in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run
