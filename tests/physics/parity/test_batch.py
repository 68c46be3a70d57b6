"""A scan over a batch of three different bodies, against EvoGym's traces."""

import jax
import numpy as np
import pytest

import evogym_physics as ep
from physics.parity.comparison import check_replay
from physics.parity.replay import Replay, cell_actions, robot_point_order, with_draw_of
from reference.traces import plain_traces_of

# A scan of the floor, an item, a memory, soft terrain, and another grid. test_tasks.py takes all 32
# through the same code, by way of `make` and `evaluate_actions`.
TASKS = "UpStepper-v0", "Catcher-v0", "BidirectionalWalker-v0", "BridgeWalker-v0", "Lifter-v0"


@jax.jit
def play(batch, actions):
    def step(state, action):
        observations, state, rewards, _ = batch.step(state, action)
        return state, (observations, rewards, state.status, state.motion.positions)

    observations, start = batch.reset()
    first = observations, np.zeros(len(observations)), start.status, start.motion.positions
    end, rest = jax.lax.scan(step, start, actions)
    frames = jax.tree.map(lambda a, b: jax.numpy.concatenate([a[None], b]), first, rest)
    return frames, end.finished, batch.observation_mask


def replay_together(task_id):
    traces = plain_traces_of(task_id)[:3]
    assert len({trace.body.tobytes() for trace in traces}) == 3
    steps = max(len(trace.actions) for trace in traces)
    actions = [
        cell_actions(t.body, np.resize(t.actions, (steps, t.actions.shape[1]))) for t in traces
    ]
    batch = ep.make_batch(with_draw_of(traces[0]), [t.body for t in traces], backend="native")
    frames, finished, masks = jax.device_get(play(batch, np.stack(actions, axis=1)))
    for member, trace in enumerate(traces):
        observations, rewards, statuses, positions = (
            values[: len(trace.actions) + 1, member] for values in frames
        )
        assert not observations[:, ~masks[member]].any()
        robot, slots = robot_point_order(trace)
        positions = positions[:, np.concatenate([robot, np.arange(slots, positions.shape[1])])]
        outcome = rewards[1:], statuses[1:], finished[member]
        yield trace, Replay(observations[:, masks[member]], *outcome, positions, len(robot))


@pytest.mark.parametrize("task_id", TASKS)
def test_a_scan_over_different_bodies_follows_evogym(task_id, kernel):
    for trace, ours in replay_together(task_id):
        check_replay(trace, ours)
