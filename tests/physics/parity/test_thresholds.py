"""Every end rule and every gate of a reward, from both sides, against EvoGym's task logic.

EvoGym was shown made-up poses, each 1e-5 to one side of a value at which a threshold could lie.
"""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.build.linked import linked_mesh
from evogym_physics.tasks.view import ObjectView
from physics.parity.comparison import VALUE_TOLERANCE, assert_within
from physics.parity.replay import with_goals
from reference.traces import read


def posed(points, x, y, angle):
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    offsets = (points - points.mean(axis=0)) @ jnp.array([[cos, sin], [-sin, cos]])
    count = len(points)
    positions = offsets + jnp.array([x, y])
    return ObjectView(positions, 0 * points, points, np.ones(count, bool), np.arange(count), None)


def view_of(pose, memory):
    body = read("poses")[1]["body"]
    points = jnp.asarray(linked_mesh(body, ep.get_full_connectivity(body), 0, 0, 0).positions)
    x, y, angle, item_x, item_y = pose
    # Rewards and end rules look only at an item's centre, so any shape will do.
    return ep.View(
        posed(points, x, y, angle), posed(points, item_x, item_y, 0.0), None, 0, memory, body, None
    )


@cache
def outcomes(task_id):
    """For each move that EvoGym was shown: the task's own reward, and which end rules hold."""
    task, (header, recorded) = ep.get_task(task_id), read(task_id)
    poses = read("poses")[1]["poses"][: len(recorded["posed/rewards"]) + 1]

    def move(memory, pair):
        before = view_of(pair[0], memory)
        memory = task.memory and task.memory.update(view_of(pair[1], memory))
        after = view_of(pair[1], memory)
        holds = jnp.array([rule.holds(after) for rule in task.end_rules], bool)
        return memory, (task.reward(before, after), holds)

    memory = task.memory and with_goals(task.memory.start(jax.random.key(0)), header["posed_goals"])
    return jax.device_get(jax.lax.scan(move, memory, (poses[:-1], poses[1:]))[1])


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_rewards_and_endings_are_evogyms(task_id):
    (rewards, holds), (_, recorded) = outcomes(task_id), read(task_id)
    amounts = np.array([rule.amount for rule in ep.get_task(task_id).end_rules])
    np.testing.assert_array_equal(holds.any(axis=1), recorded["posed/terminated"])
    errors = rewards + holds @ amounts - recorded["posed/rewards"]
    assert_within(errors, VALUE_TOLERANCE, f"{task_id}, posed rewards")


@pytest.mark.parametrize("task_id", [task for task in ep.TASK_IDS if ep.get_task(task).end_rules])
def test_the_poses_fire_each_end_rule_by_itself(task_id):
    _, holds = outcomes(task_id)
    assert holds[holds.sum(axis=1) == 1].any(axis=0).all()
    assert not holds.any(axis=1).all()
