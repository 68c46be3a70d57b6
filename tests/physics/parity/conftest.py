from concurrent.futures import ThreadPoolExecutor

import jax
import pytest


@pytest.fixture(autouse=True)
def _always_float64(float64):
    """Only float64 follows EvoGym point by point."""


@pytest.fixture(params=["native", "team", "jax"])
def backend(request):
    if request.param == "team":
        with request.getfixturevalue("running_team")(seed=1):
            yield "native"
    else:
        yield request.getfixturevalue("native") if request.param == "native" else "jax"


@pytest.fixture(scope="module")
def _threads():
    pool = ThreadPoolExecutor(2)
    yield pool, {}
    pool.shutdown(cancel_futures=True)
    jax.clear_caches()  # 32 tasks' compilations are a lot of memory


@pytest.fixture
def in_background(request, _threads):
    """Gives `work(task_id)`, and starts on the test's other selected tasks so as to compile two at
    a time."""
    pool, futures = _threads

    def in_float64(work, task_id):
        with jax.enable_x64(True):  # the mode belongs to a thread
            return work(task_id)

    def result_of(work, task_id):
        kernel = request.node.callspec.params.get("kernel")
        if (work, kernel, task_id) not in futures:
            for item in request.session.items:
                is_same_test = getattr(item, "function", None) is request.function
                if is_same_test and item.callspec.params.get("kernel") == kernel:
                    other = item.callspec.params["task_id"]
                    futures[work, kernel, other] = pool.submit(in_float64, work, other)
        return futures[work, kernel, task_id].result()

    return result_of
