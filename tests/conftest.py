import os
from pathlib import Path

import jax
import pytest

from evogym_physics.engine.native import load_kernel


def pytest_configure(config):
    """Compilation is most of the tests' time, so workers and subprocesses share its results."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones spin, and starve other workers
    cache = Path(config.rootpath, ".pytest_cache", "jax")
    settings = {"compilation_cache_dir": str(cache), "persistent_cache_min_compile_time_secs": 0.2}
    for name, value in settings.items():
        jax.config.update(f"jax_{name}", value)
        os.environ[f"JAX_{name.upper()}"] = str(value)


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def native():
    """For tests that need the kernel. CI has a compiler, so there a missing kernel is a failure."""
    if load_kernel() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the C++ kernel is not built")
    return "native"


@pytest.fixture(params=["native", "jax"])
def backend(request):
    return request.getfixturevalue("native") if request.param == "native" else "jax"
