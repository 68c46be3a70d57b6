import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.engine import native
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


@cache
def scores(code, **variables):
    """Each of the code's (reason, rewards), from a new process."""
    return [json.loads(line) for line in run_python(code, **variables).stdout.splitlines()]


def test_scores_barely_depend_on_the_instruction_set():
    [(_, best)] = scores(SCORE, EVOGYM_THREADS="1")
    [(reason, portable)] = scores(SCORE, EVOGYM_KERNEL="portable")
    assert reason == "the portable kernel"
    np.testing.assert_allclose(portable, best, rtol=0, atol=1e-9)


def test_neither_more_threads_nor_float32_first_leave_a_trace_in_float64():
    in_float32 = (
        SCORE.replace("40))", '40), precision="float32")') + "ep.make('Carrier-v0', bodies[0])"
    )
    first, after = scores(in_float32 + SCORE, EVOGYM_THREADS="5")
    assert [first] != [after] == scores(SCORE, EVOGYM_THREADS="1")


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
def inputs(kernel):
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


def step_with(tables, inputs, motion=None, goals=None):
    plan, at_rest, lengths = inputs
    motion, goals = motion or at_rest, lengths if goals is None else goals
    return jax.jit(ep.step)(plan._replace(prepared=tables), motion, goals)


def test_springs_that_form_no_rings_give_the_same_step(inputs):
    tables, goals = inputs[0].prepared, inputs[2] * np.linspace(0.5, 1.7, len(inputs[2]))
    used = np.asarray(tables.springs[: tables.counts[1]])
    in_rings = (used[:-3:4, 1] == used[3::4, 2]).sum()
    assert in_rings >= np.count_nonzero(PINCHED)
    turned = tables._replace(springs=np.asarray(tables.springs)[:, [0, 2, 1]])
    moved, loose = (step_with(t, inputs, goals=goals)[0].positions for t in (tables, turned))
    np.testing.assert_allclose(loose, moved, rtol=0, atol=1e-13)


def test_springs_between_pinned_points_still_act_on_their_free_neighbours(inputs):
    plan, motion, lengths = inputs
    points = np.array(plan.prepared.points)
    pinned = points[:12, 0]
    points[:12, 1:] = 1
    tables = plan.prepared._replace(points=points)
    # A pinned point with any velocity at all is integrated like the others.
    stirred = np.array(motion.velocities)
    stirred[pinned] = 1e-30
    skipped, integrated = (
        step_with(tables, inputs, start, 1.2 * lengths)[0].positions
        for start in (motion, motion._replace(velocities=stirred))
    )
    np.testing.assert_allclose(skipped, integrated, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("lift", "lowest_touch"), [(0.0, True), (0.5, False), (-0.101, True)])
def test_the_points_on_the_ground_or_under_the_floor_are_touching(inputs, lift, lowest_touch):
    plan, motion, _ = inputs
    positions = np.array(motion.positions)
    is_lowest = positions[:, 1] < 0.15
    positions += (5.0 if lift < 0 else 0.05, lift)  # the ground ends at x = 2
    _, report = step_with(plan.prepared, inputs, motion._replace(positions=positions))
    np.testing.assert_array_equal(report.touching, is_lowest & plan.state.point_mask & lowest_touch)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e7, 50.0])
def test_a_point_that_is_far_away_or_nowhere_is_a_status(inputs, value):
    plan, motion, _ = inputs
    positions = np.array(motion.positions)
    positions[np.argmax(plan.state.point_mask)] = value
    assert step_with(plan.prepared, inputs, motion._replace(positions=positions))[1].non_finite


def test_the_thread_count_follows_its_variable_and_sharing_changes_no_result(inputs, monkeypatch):
    alone = step_with(inputs[0].prepared, inputs)[0].positions
    with native.sharing_cores(), native.sharing_cores(), native.sharing_cores():
        np.testing.assert_array_equal(step_with(inputs[0].prepared, inputs)[0].positions, alone)
    monkeypatch.setenv("EVOGYM_THREADS", "7")
    assert native.thread_count() == 7
    monkeypatch.setenv("EVOGYM_THREADS", "many")
    with pytest.raises(ep.InputError, match="EVOGYM_THREADS"):
        native.thread_count()
