from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import evogym_physics as ep


def frame(trajectory, step):
    frames = ep.Snapshot(trajectory.robot, trajectory.objects, trajectory.points)
    return jax.tree.map(lambda field: field[step], frames)


def assert_same(found, expected, atol=0.0):
    for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert np.shape(a) == np.shape(b)
        assert_allclose(a, b, rtol=0, atol=atol)


def test_a_recording_is_the_episode(env, world, gait, walk, body):
    states, rewards = [env.reset()[1]], []
    for action in gait[:40]:
        _, state, reward, _ = env.step(states[-1], action)
        states.append(state)
        rewards.append(reward)
    assert (walk.steps, walk.status, len(walk.points)) == (40, ep.Status.TIME_LIMIT, 41)
    assert_array_equal(walk.rewards, rewards)
    assert_array_equal(walk.actions, gait[:40])
    assert_array_equal(walk.body, body)
    assert walk.step_seconds == pytest.approx(0.003)
    for step in (0, 31, 32, 40):
        assert_same(frame(walk, step).robot, ep.robot_state(world, states[step].sim_state), 1e-9)

    stacked = jax.tree.map(lambda *a: np.stack(a), *(state.sim_state for state in states[:32]))
    own = ep.Trajectory.from_states(world, stacked, steps=20)
    assert (own.steps, own.step_seconds) == (20, walk.step_seconds)
    assert_same(frame(own, 20), frame(walk, 20))
    with pytest.raises(ep.InputError, match="frames, points, 2"):
        ep.Trajectory.from_states(world, states[0].sim_state)


def test_a_policy_sees_each_observation_and_step(env, gait, walk):
    seen = []

    def policy(observation, step):
        seen.append(observation)
        return gait[step].tolist()

    assert_same(ep.record(env, policy), walk)
    assert len(seen) == 40
    assert_array_equal(seen[1], env.step(env.reset()[1], gait[0])[0])


def test_a_recording_knows_why_it_stopped(env, gait):
    for count in (0, 7):
        short = ep.record(env, gait[:count])
        assert (short.steps, short.status) == (count, ep.Status.RUNNING)
    failed = ep.record(env, np.where(np.arange(50)[:, None] == 4, np.nan, gait))
    assert (failed.steps, failed.status, failed.rewards[-1]) == (5, ep.Status.NON_FINITE, -3)
    assert all(np.isfinite(field).all() for field in failed.robot)
    with pytest.raises(ep.InputError, match=r"shape \(\d,\).*\(steps, \d\)"):
        ep.record(env, gait[0])
    with pytest.raises(ep.InputError, match="not an array of numbers"):
        ep.record(env, "walk")


def test_whole_steps_are_exact_and_the_ends_are_held(walk):
    assert_same(walk.at(np.arange(41)), frame(walk, np.arange(41)))
    for step, held in ((-2.5, 0), (-np.inf, 0), (40.5, 40), (np.inf, 40)):
        assert_same(walk.at(step), frame(walk, held))


def test_values_are_linear_and_flags_come_from_the_nearer_frame(walk):
    steps = np.random.default_rng(0).uniform(0, 40, 41)
    robot = jax.device_get(walk.at(steps).robot)
    for name in ("position", "velocity", "force", "length_ratio"):
        expected = np.interp(steps, np.arange(41), getattr(walk.robot, name)[:, 0, 0, 0])
        assert_allclose(getattr(robot, name)[:, 0, 0, 0], expected, atol=1e-9)
    assert (walk.robot.contact != walk.robot.contact[0]).any()
    assert_array_equal(robot.contact, walk.robot.contact[np.round(steps).astype(int)])


def test_angles_go_the_short_way_round(walk):
    for state in (walk.robot, walk.objects):
        state.rotation[0], state.rotation[1] = np.pi - 0.1, -np.pi + 0.3
    for step, angle in ((0.125, np.pi - 0.05), (0.5, -np.pi + 0.1)):
        assert_allclose(walk.at(step).robot.rotation, angle)
        assert_allclose(walk.at(step).objects.rotation, angle)


def test_the_gradient_in_time_is_the_slope(walk):
    slope = jax.jit(jax.grad(lambda step: walk.at(step).objects.position[1, 1]))
    heights = walk.objects.position[:, 1, 1]
    assert_allclose([slope(0.0), slope(3.5), slope(45.0)], [*np.diff(heights)[[0, 3]], 0])


def test_several_trajectories_and_times_at_once(env, gait, walk):
    short = ep.record(env, gait[:9:-1][:12])
    stack = ep.Trajectory.stack([walk, short])
    assert_array_equal(stack.steps, [40, 12])
    steps = np.linspace(-3, 45, 41)
    singly = walk.at(steps), short.at(steps)
    every = jax.tree.map(lambda *both: np.stack(both), *singly)
    assert_same(stack.at(steps), every, 1e-9)

    which = np.arange(41) % 2
    paired = jax.jit(ep.Trajectory.at)(stack, steps, which)
    assert_same(paired, jax.tree.map(lambda field: field[which, np.arange(41)], every), 1e-9)
    for trajectory, bad, message in (
        (stack, 2, "from 0 to 1"),
        (stack, 0.5, "whole numbers"),
        (stack, [0, 1], "broadcast"),
        (walk, 0, "from a stack"),
    ):
        with pytest.raises(ep.InputError, match=message):
            trajectory.at(steps, bad)


def test_a_stack_pads_objects_and_refuses_other_grids(walk):
    alone = walk._replace(objects=ep.ObjectState(*(field[:, :1] for field in walk.objects)))
    assert_array_equal(ep.Trajectory.stack([alone, walk]).objects.mask[:, 0], [[1, 0, 0], [1] * 3])
    with pytest.raises(ep.InputError, match=r"\(2, 3\), \(5, 5\)"):
        ep.Trajectory.stack([walk, walk._replace(body=np.ones((5, 5), int))])
    for bad in ([], [ep.Trajectory.stack([walk])]):
        with pytest.raises(ep.InputError, match="single trajectories"):
            ep.Trajectory.stack(bad)


def test_a_reward_can_follow_a_reference(task, body, world, gait, walk):
    def follow(before, after):
        target = walk.at(after.step)
        error = 0
        for actual, wanted in (
            (ep.voxels_in_view(world, after.robot), target.robot),
            (ep.object_in_view(after.robot), target.objects.select(0)),
            (ep.object_in_view(after.item), target.objects.select(1)),
        ):
            error += jnp.sum(abs(actual.position - wanted.position))
            error += jnp.sum(abs(actual.rotation - wanted.rotation))
        return -error

    mimic = ep.make(replace(task, reward=follow), body)
    assert_allclose(ep.record(mimic, gait).rewards, 0, atol=1e-9)
    assert ep.record(mimic, gait[5:]).rewards.sum() < -1
