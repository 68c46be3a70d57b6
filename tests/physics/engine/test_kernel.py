import json
import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from helpers import PINCHED, built, ground

pytestmark = pytest.mark.usefixtures("float64", "native")

SCORE = """
import json, evogym_physics as ep
from helpers import random_bodies, waves
bodies = random_bodies(24)
result = ep.evaluate_actions("Carrier-v0", bodies, waves(bodies, 40))
print(json.dumps([ep.choose_backend().reason, result.reward.tolist()]))
"""


def run_python(code, **variables):
    env = os.environ | variables | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


def test_scores_do_not_depend_on_the_threads_and_barely_on_the_instruction_set():
    (_, one), (_, five), (reason, portable) = (
        json.loads(run_python(SCORE, **variables).stdout)
        for variables in (
            {"EVOGYM_THREADS": "1"},
            {"EVOGYM_THREADS": "5"},
            {"EVOGYM_KERNEL": "portable"},
        )
    )
    assert one == five
    assert reason == "the portable kernel"
    np.testing.assert_allclose(portable, one, rtol=0, atol=1e-9)


def test_float32_first_leaves_no_trace_in_float64():
    in_float32 = (
        SCORE.replace("40))", '40), precision="float32")') + "ep.make('Carrier-v0', bodies[0])"
    )
    after, alone = (run_python(code).stdout.splitlines() for code in (in_float32 + SCORE, SCORE))
    assert after[0] != after[1] == alone[0]


def test_without_the_kernel_auto_says_so_once_and_native_is_refused():
    code = (
        "import evogym_physics as ep\n"
        "print(ep.choose_backend().name, ep.choose_backend().name)\n"
        "ep.choose_backend('native')"
    )
    result = run_python(code, EVOGYM_KERNEL="none")
    assert result.stdout.split() == ["jax", "jax"]
    assert result.stderr.count("much slower JAX backend") == 1
    assert "InputError: the native kernel is not built" in result.stderr
    assert "C++ compiler" in result.stderr


@pytest.fixture(scope="module")
def inputs():
    with jax.enable_x64(True):
        w = built(robot=(PINCHED, 1, 1), ground=ground())
        tables = w.topology, w.constants, w.collision_data, w.static_collider_data
        plan = jax.jit(ep.make_plan)(w.sim_state, *tables)
        return plan, ep.Motion.of(w.sim_state, w.constants), w.sim_state.spring_rest_length_goal


def test_nested_vmaps_may_each_batch_other_operands(inputs):
    plan, motion, goals = inputs
    scales, lifts = jnp.array([0.8, 1.0, 1.2]), jnp.array([0.0, 0.01])

    def moved(scale, lift):
        start = motion._replace(positions=motion.positions + lift)
        return ep.step(plan, start, scale * goals)[0].positions

    batched = jax.jit(jax.vmap(jax.vmap(moved, (0, None)), (None, 0)))(scales, lifts)
    one_by_one = [[jax.jit(moved)(scale, lift) for scale in scales] for lift in lifts]
    np.testing.assert_array_equal(batched, one_by_one)
    assert len(np.unique(batched[..., 0, 0])) == 6


@pytest.mark.parametrize(
    "table",
    ["counts", "points", "springs", "rigid_sides", "cells", "terrain_cells", "terrain_lookup"],
)
def test_an_index_out_of_range_is_an_error_and_not_a_crash(inputs, table):
    plan, motion, goals = inputs
    broken = plan.prepared._replace(**{table: getattr(plan.prepared, table) + 10**6})
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="evogym kernel: bad"):
        jax.block_until_ready(jax.jit(ep.step)(plan._replace(prepared=broken), motion, goals))


def test_a_wrong_shape_is_an_error(inputs):
    plan, motion, goals = inputs
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="bad shape of goals"):
        jax.block_until_ready(jax.jit(ep.step)(plan, motion, goals[:-1]))
