"""Every task against EvoGym's traces, on the CPU's kernels and on the team kernel."""

import dataclasses
from functools import cache

import numpy as np
import pytest

import evogym_physics as ep
from physics.parity.comparison import (
    ANGLE_NOISE,
    VALUE_TOLERANCE,
    assert_within,
    check_replay,
    last_status,
)
from physics.parity.replay import cell_actions, replay, with_draw_of
from reference.traces import plain_traces_of, read, traces_of


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_spawn_and_time_limit_are_evogyms(task_id):
    task, (header, _) = ep.get_task(task_id), read(task_id)
    assert task.max_steps == header["time_limit"]
    assert [trace.spawn for trace in plain_traces_of(task_id)[:3]] == [task.spawn] * 3


def replay_all(task_id):
    return [(trace, replay(trace, "native")) for trace in traces_of(task_id)]


# test_walker.py has Walker-v0's.
@pytest.mark.parametrize("task_id", [task for task in ep.TASK_IDS if task != "Walker-v0"])
def test_make_follows_evogym(task_id, kernel, in_background):
    for trace, ours in in_background(replay_all, task_id):
        check_replay(trace, ours)


def evaluate_all(task_id, **options):
    traces = plain_traces_of(task_id)
    steps = max(len(trace.actions) for trace in traces)
    actions = [
        cell_actions(trace.body, np.resize(trace.actions, (steps, trace.actions.shape[1])))
        for trace in traces
    ]
    bodies = [trace.body for trace in traces]
    return ep.evaluate_actions(
        with_draw_of(traces[0]), bodies, actions, backend="native", **options
    )


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_evaluate_actions_returns_evogyms_reward(task_id, kernel, in_background):
    traces, result = plain_traces_of(task_id), in_background(evaluate_all, task_id)
    # Flipper-v0's return starts from the angle's noise at the reset.
    tolerance = 2 * ANGLE_NOISE if task_id == "Flipper-v0" else VALUE_TOLERANCE
    assert_within(result.reward - [trace.rewards.sum() for trace in traces], tolerance, "returns")
    assert result.steps.tolist() == [len(trace.actions) for trace in traces]
    assert result.status.tolist() == [
        last_status(trace) if trace.terminated else ep.Status.TIME_LIMIT for trace in traces
    ]


def evaluate_all_fast(task_id):
    options = {"precision": "fast", "chunk_size": 16}
    return [evaluate_all(task_id, max_steps=steps, **options) for steps in (10, None)]


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_fast_precision_returns_nearly_evogyms_reward(task_id, kernel, in_background):
    """At first only rounding parts them. Sooner or later it moves a contact by a substep, which is
    worth some 1e-3, and if that is a loose object's, it does so for every robot."""
    traces, (early, whole) = plain_traces_of(task_id), in_background(evaluate_all_fast, task_id)
    rounding = 2 * ANGLE_NOISE if task_id == "Flipper-v0" else 1e-5
    assert np.median(abs(early.reward - [trace.rewards[:10].sum() for trace in traces])) < rounding
    assert np.median(abs(whole.reward - [trace.rewards.sum() for trace in traces])) < 0.02
    assert whole.steps.tolist() == [len(trace.actions) for trace in traces]


@cache
def spawned_at(task_id, spawn):
    return dataclasses.replace(ep.get_task(task_id), spawn=spawn)


def test_another_spawn_in_the_task_follows_evogym(kernel):
    (trace,) = (trace for trace in traces_of("UpStepper-v0") if trace.name == "high on the stairs")
    ours = replay(trace, "native", spawned_at(trace.task, trace.spawn))
    assert np.isfinite(ours.observations[0]).all()
    check_replay(trace, ours)
