import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.tasks.actions import warn_of_old_actions
from helpers import PINCHED, waves

pytestmark = pytest.mark.usefixtures("float64", "native")


def test_an_ended_episode_is_frozen_and_scores_as_in_a_population():
    env = ep.make("Walker-v0", PINCHED, max_steps=20)
    actions = waves(PINCHED[None], 25)

    def step(state, action):
        observation, state, reward, done = env.step(state, action)
        return state, (observation, reward, done)

    end, (observations, rewards, done) = jax.lax.scan(
        step, env.reset()[1], ep.from_cell_actions(PINCHED, actions[0])
    )
    assert done.tolist() == [False] * 19 + [True] * 6
    assert (end.step_count, end.status) == (20, ep.Status.TIME_LIMIT)
    assert not rewards[20:].any()
    np.testing.assert_array_equal(observations[-1], observations[19])
    in_population = ep.evaluate_actions("Walker-v0", PINCHED[None], actions[:, :20])
    assert rewards.sum() == pytest.approx(in_population.reward[0], abs=1e-14)

    points = env.world_of().robot_point_indices
    velocity = ep.get_vel_com_obs(end.sim_state.velocities, points)
    shape = ep.get_relative_pos_obs(end.sim_state.positions, points)
    np.testing.assert_allclose(np.concatenate([velocity, shape]), observations[-1], atol=1e-14)


def test_a_step_honours_the_states_masses_and_an_external_force():
    env = ep.make("Walker-v0", PINCHED)
    _, state = env.reset()
    lifted = state.sim_state.positions + np.array([0, 1.0])
    heavy = state.sim_state._replace(positions=lifted, masses=4 * state.sim_state.masses)
    force = np.tile([100.0, 0], (len(lifted), 1))
    observation, *_ = env.step(
        state._replace(sim_state=heavy), np.ones(env.n_actuators), external_forces=force
    )
    np.testing.assert_allclose(observation[:2], [100 / 4 * 0.003, -110 * 0.003], rtol=1e-3)


def test_a_contractile_cell_takes_two_actions():
    body = PINCHED.copy()
    body[4, 4] = ep.CONTRACTILE  # the last actuator; no other shares its left and right sides
    plain, contractile = ep.make("Walker-v0", PINCHED), ep.make("Walker-v0", body)
    action = np.linspace(0.6, 1.6, plain.n_actuators)
    expected, *_ = plain.step(plain.reset()[1], action)
    for vertical, is_same in ((1.0, True), (1.3, False)):
        observation, *_ = contractile.step(contractile.reset()[1], np.append(action, vertical))
        assert np.array_equal(observation, expected) == is_same


def test_old_actions_work_with_an_offset_and_warn_without(recwarn):
    def last_observation(action, **options):
        env = ep.make("Walker-v0", PINCHED, max_steps=2, **options)
        _, state = env.reset()
        for _ in range(2):
            observation, state, _, _ = env.step(state, np.full(env.n_actuators, action))
        return observation

    warn_of_old_actions.cache_clear()
    np.testing.assert_array_equal(last_observation(0.5, action_offset=1), last_observation(1.5))
    assert not recwarn
    with pytest.warns(UserWarning, match="action_offset=1"):
        last_observation(0.5)


def test_bad_calls_are_refused():
    env = ep.make("Walker-v0", PINCHED)
    _, state = env.reset()
    with pytest.raises(ep.InputError, match=r"shape \(7,\); this body has 11 actuators"):
        env.step(state, np.ones(7))
    with jax.enable_x64(False), pytest.raises(ep.InputError, match="x64 mode has changed"):
        env.reset()
    with pytest.raises(ep.InputError, match="2 pieces"):
        ep.make("Walker-v0", [[3, 0, 3]])
