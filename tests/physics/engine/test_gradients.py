import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep

STEPS = 3
# Padded, pinched, and standing on the ground: its gradient runs through contacts.
BODY = np.array([[0, 3, 3], [4, 0, 4], [4, 1, 3]])


@pytest.fixture(scope="module")
def problem():
    with jax.enable_x64(True):
        env = ep.make("Walker-v0", BODY)
        observation, start = env.reset()
        for _ in range(
            5
        ):  # away from the ties of the first contact, where the slope is not defined
            observation, start, _, _ = env.step(start, np.full(env.n_actuators, 1.05))

        @jax.jit
        def episode_return(inputs):
            stiffness = start.sim_state.spring_const * inputs["stiffness"]
            state = start._replace(sim_state=start.sim_state._replace(spring_const=stiffness))
            constants = env.constants._replace(
                gravity=110 * inputs["gravity"], friction_const=1200 * inputs["friction"]
            )

            def step(carry, offset):
                observation, state = carry
                action = 1.05 + offset + 0.1 * jnp.tanh(inputs["weights"] @ observation)
                observation, state, reward, _ = env.step(state, action, constants=constants)
                return (observation, state), reward

            def rewards(actions):
                return jax.lax.scan(step, (observation, state), actions)[1]

            return jax.vmap(rewards)(inputs["actions"]).sum()

        rng = np.random.default_rng(0)
        inputs = {
            "actions": rng.normal(0, 0.05, (2, STEPS, env.n_actuators)),
            "weights": rng.normal(0, 1, (env.n_actuators, env.obs_dim)),
            "stiffness": np.ones(start.sim_state.spring_const.shape),
            "gravity": np.ones(()),
            "friction": np.ones(()),
        }
        return episode_return, inputs, jax.jit(jax.value_and_grad(episode_return))(inputs)


def test_the_value_under_grad_is_the_kernels(float64, problem):
    episode_return, inputs, (value, _) = problem
    assert value == pytest.approx(float(episode_return(inputs)), abs=1e-12)


@pytest.mark.parametrize("name", ["actions", "weights", "stiffness", "gravity", "friction"])
def test_gradients_are_within_a_hundredth_of_finite_differences(float64, problem, name):
    episode_return, inputs, (_, gradient) = problem
    direction = 1e-7 * np.random.default_rng(1).normal(size=inputs[name].shape)
    above, below = (episode_return(inputs | {name: inputs[name] + s * direction}) for s in (1, -1))
    predicted = float(jnp.sum(gradient[name] * direction))
    assert predicted != 0
    assert predicted == pytest.approx(float(above - below) / 2, rel=0.01, abs=0)
