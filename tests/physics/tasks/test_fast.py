"""precision="fast" through the front doors."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.engine import backend
from evogym_physics.engine.native import LaneKernel
from evogym_physics.tasks.chunks import alike_together
from helpers import PINCHED, ground, random_bodies, waves, world_with
from physics.parity.replay import cell_actions

pytestmark = pytest.mark.usefixtures("native")

TESTS = Path(__file__).parents[2]

SCORE = """
import json, evogym_physics as ep
from helpers import random_bodies, waves
bodies = random_bodies(40)
result = ep.evaluate_actions("Carrier-v0", bodies, waves(bodies, 40), precision="fast")
print(json.dumps([ep.choose_backend(precision="fast").reason, result.reward.tolist()]))
"""


def run_python(code, **variables):
    env = os.environ | variables | {"PYTHONPATH": str(TESTS)}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


def carried(bodies, actions, **options):
    return ep.evaluate_actions("Carrier-v0", bodies, actions, precision="fast", **options)


def test_a_score_has_the_same_bits_alone_and_among_any_others_as_they_drop_out():
    bodies = random_bodies(90, seed=1)
    bodies[[5, 70]] = ep.EMPTY
    actions, options = waves(bodies, 60), {"patience": (15, 0.002)}
    together = carried(bodies, actions, **options)
    assert len(np.unique(together.steps)) > 5
    assert together.status[5] == ep.Status.INVALID_BODY
    for chosen in ([7], [3] * 20, np.random.default_rng(0).permutation(90)[:70]):
        apart = carried(bodies[chosen], actions[chosen], **options)
        for name, value in apart._asdict().items():
            if value is not None:
                np.testing.assert_array_equal(value, getattr(together, name)[chosen], name)


def test_scores_depend_neither_on_the_threads_nor_on_the_width_of_the_vectors():
    bodies = random_bodies(40)
    here = carried(bodies, waves(bodies, 40)).reward.tolist()
    (_, narrower), (reason, portable) = (
        json.loads(run_python(SCORE, EVOGYM_THREADS=threads, EVOGYM_KERNEL=kernel).stdout)
        for threads, kernel in (("1", "avx2"), ("5", "portable"))
    )
    assert reason == "the portable kernel, 4 worlds at a time"
    if os.environ.get("EVOGYM_KERNEL") != "portable":
        assert narrower == here
    # On x86 the portable build has no fused multiply-add.
    assert np.median(abs(np.subtract(portable, here))) < 1e-5


def test_a_batch_under_scan_earns_what_evaluation_does_in_either_mode_of_jax():
    bodies = random_bodies(40)
    actions = waves(bodies, 40)
    with jax.enable_x64(True):
        batch = ep.make_batch("Carrier-v0", bodies, precision="fast")

        def step(state, action):
            _, state, reward, _ = batch.step(state, action)
            return state, reward

        state, rewards = jax.lax.scan(step, batch.reset()[1], actions.swapaxes(0, 1))
    assert (batch.backend, batch.precision, rewards.dtype) == ("native", "fast", np.float32)
    result = carried(bodies, actions)
    np.testing.assert_array_equal(state.sink_depth, result.sink_depth)
    np.testing.assert_allclose(np.sum(np.array(rewards), axis=0), result.reward, atol=1e-5)


def test_far_from_the_origin_it_stays_with_float64():
    task, bodies = replace(ep.get_task("Walker-v0"), spawn=(90, 1)), random_bodies(64)
    fast, exact = (
        ep.evaluate_actions(task, bodies, waves(bodies, 20), precision=name).reward
        for name in ("fast", "float64")
    )
    assert np.median(abs(fast - exact)) < 4e-6  # four units in the last place of x


def test_cut_links_in_another_world_and_mirrored_stay_with_float64():
    bodies = np.full((12, 3, 4), ep.H_ACT)
    links = ep.get_full_connectivity(bodies[0])
    slit = ~np.isin(links, (5, 9)).all(axis=0) & ~np.isin(links, (4, 8)).all(axis=0)
    options = {
        "connections": links[:, slit],
        "world": world_with(ground=ground(), wall=([[ep.FIXED]] * 2, 5, 1)),
        "mirrored": True,
    }
    fast, exact = (
        ep.evaluate_actions("Walker-v0", bodies, waves(bodies, 20), precision=name, **options)
        for name in ("fast", "float64")
    )
    assert np.median(abs(fast.final_centre - exact.final_centre)) < 1e-6


def test_a_robot_that_folds_onto_itself_is_unstable():
    case = json.loads((TESTS / "cases/unstable.json").read_text())
    body = np.array(case["body"], int)
    actions = cell_actions(body, np.array(case["actions"]))
    result = ep.evaluate_actions(case["task"], [body], [actions], precision="fast")
    assert (result.status[0], result.steps[0]) == (ep.Status.UNSTABLE, len(actions))


def test_where_the_kernel_cannot_serve_it_is_float32_on_jax_and_says_why(caplog):
    sticky = ep.stiction_physics_constants(ground=True)
    backend._say_once.cache_clear()
    with caplog.at_level(logging.WARNING, "evogym_physics"):
        choice = ep.get_task("Walker-v0").choose_backend("auto", sticky, precision="fast")
    assert choice == ("jax", "the kernel has no stiction")
    assert "has no stiction" in caplog.text
    assert not ep.fast_is_faster("Walker-v0", 1024, constants=sticky)
    with pytest.raises(ep.InputError, match="has no stiction"):
        ep.make_batch("Walker-v0", [PINCHED], constants=sticky, backend="native", precision="fast")

    def traced(precision):
        def first_step(bodies):
            batch = ep.make_batch("Walker-v0", bodies, backend="jax", precision=precision)
            return batch.step(batch.reset()[1], np.ones((1, 5, 5)))[2]

        return jax.jit(first_step).lower(PINCHED[None]).as_text()

    assert traced("fast") == traced("float32")


def test_without_the_kernel_it_falls_back_and_is_not_faster():
    code = (
        "import evogym_physics as ep\n"
        "print(*ep.choose_backend(precision='fast'), ep.fast_is_faster('Walker-v0', 999))"
    )
    result = run_python(code, EVOGYM_KERNEL="none")
    assert result.stdout.strip() == "jax the kernel is not built False"
    assert "C++ compiler" in result.stderr


@pytest.mark.parametrize(
    ("threads", "worlds", "pays"), [(1, 4, False), (1, 8, True), (8, 32, False), (8, 128, True)]
)
def test_lanes_pay_once_each_thread_can_fill_half_of_them(monkeypatch, threads, worlds, pays):
    monkeypatch.setenv("EVOGYM_THREADS", str(threads))
    assert LaneKernel("avx512", 16).beats_exact(worlds) == pays
    assert ep.fast_is_faster("Walker-v0", 64 * threads)
    assert not ep.fast_is_faster("Walker-v0", 1)


def test_equal_bodies_run_together_and_pinched_ones_first():
    full = np.full((5, 5), ep.H_ACT)
    bodies = np.array([full, PINCHED, full + 1, full, PINCHED])
    assert alike_together(bodies).tolist() == [1, 4, 0, 3, 2]


@pytest.mark.usefixtures("native")
def test_worlds_whose_objects_differ_are_refused_side_by_side():
    def with_boxes(*widths):
        a, b = (np.full((1, width), ep.RIGID) for width in widths)
        return world_with(ground=ground(40), a=(a, 10, 1), b=(b, 20, 1))

    task = replace(ep.get_task("Walker-v0"), world=[with_boxes(1, 3), with_boxes(3, 1)])
    with pytest.raises(ep.InputError, match="hold different objects"):
        ep.make_batch(task, random_bodies(2), precision="fast")
