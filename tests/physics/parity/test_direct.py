"""Every task on the host's views and the direct kernel call, as `gym.make` runs it."""

import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.gym.episodes import DirectEpisodes
from physics.parity.comparison import VALUE_TOLERANCE, assert_within, check_replay
from physics.parity.replay import Replay, with_draw_of
from reference.traces import plain_traces_of


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_one_environment_follows_evogym(task_id, kernel):
    traces = plain_traces_of(task_id)
    task = with_draw_of(traces[0])
    moving = [obj.name for obj in task.templates[0].object_templates if obj.is_dynamic]
    for trace in traces:
        limit, constants = task.max_steps, ep.evogym_physics_constants()
        episodes = DirectEpisodes(task, trace.body, trace.connections, limit, constants)
        first = episodes.reset(0)
        assert_within(first - trace.observations[0], VALUE_TOLERANCE, f"{trace}, noise and all")
        observations, rewards, statuses, _ = zip(*map(episodes.step, trace.actions), strict=True)
        times = np.minimum(np.arange(len(trace.actions) + 1), episodes.time)
        positions = [
            np.concatenate([episodes.motion(time, name)[0] for name in ["robot", *moving]])
            for time in times
        ]
        finished = statuses[-1] is ep.Status.END_RULE and rewards[-1] > 0.5
        arrays = np.array([first, *observations]), np.array(rewards), np.array(statuses)
        robot_points = len(episodes.motion(0, "robot")[0])
        check_replay(trace, Replay(*arrays, finished, np.array(positions), robot_points))
