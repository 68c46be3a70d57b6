import os
from contextlib import nullcontext

import pytest

from evogym_physics.engine import native


def _unless_built(is_built, what):
    """CI has a compiler, so there a missing kernel is a failure."""
    if not is_built:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not built")


@pytest.fixture(scope="session")
def running_team():
    """A context in which the CUDA kernel's source answers in place of the CPU's kernels."""
    _unless_built(native.can_run_team(), "the team kernel")
    return native.running_team


@pytest.fixture(scope="module", params=["own", "team"])
def kernel(request):
    """A module's tests on the CPU's own kernels, and again on the team kernel, with its threads
    shuffled. The second round compiles nothing."""
    _unless_built(native.load_kernel(), "the C++ kernel")
    is_team = request.param == "team"
    with request.getfixturevalue("running_team")(seed=1) if is_team else nullcontext():
        yield request.param
