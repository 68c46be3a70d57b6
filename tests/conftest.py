import os

import jax
import pytest

from evogym_physics.engine.native import load_kernel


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
