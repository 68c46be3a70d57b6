"""The physics of many bodies on flat ground, and three long episodes, on every backend."""

import json
from pathlib import Path

import numpy as np
import pytest

import evogym_physics as ep
from physics.parity.comparison import assert_within, check_replay
from physics.parity.replay import replay
from reference.traces import plain_traces_of, traces_of

CASES = Path(__file__).parents[2] / "cases"
CASE_TOLERANCE = 1e-6  # rounding has up to 400 steps to grow


def test_the_traces_hold_enough_bodies_and_pinches():
    starts = [trace.positions[0].round(6) for trace in plain_traces_of("Walker-v0")]
    assert len(starts) >= 20
    assert sum(len(np.unique(points, axis=0)) < len(points) for points in starts) >= 5


@pytest.mark.parametrize("trace", traces_of("Walker-v0"), ids=str)
def test_walker_follows_evogym(trace, backend):
    check_replay(trace, replay(trace, backend))


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("walker_finisher", ep.Status.END_RULE),
        ("unstable", ep.Status.UNSTABLE),
        ("sinking", ep.Status.RUNNING),
    ],
)
def test_long_episode_ends_as_in_evogym(name, status, backend):
    case = json.loads((CASES / f"{name}.json").read_text())
    env = ep.make(case["task"], case["body"], backend=backend)
    _, state = env.reset()
    is_point = np.asarray(state.sim_state.point_mask)
    total, lowest = 0.0, np.inf
    for action in case["actions"]:
        _, state, reward, _ = env.step(state, action)
        total += float(reward)
        lowest = min(lowest, np.asarray(state.sim_state.positions)[is_point, 1].min())

    expected = case["evogym"]
    assert (state.step_count, state.status, state.done) == (
        expected["steps"],
        status,
        expected["terminated"],
    )
    assert_within(total - expected["reward"], CASE_TOLERANCE, f"{name}, return")
    assert_within(lowest - expected["lowest_robot_y"], CASE_TOLERANCE, f"{name}, lowest point")
