"""One scene and one recorded episode for all these tests, since compiling is what takes time."""

import jax
import numpy as np
import pytest

import evogym_physics as ep


@pytest.fixture(autouse=True)
def in_float64(float64):
    """Finite differences and exact answers need it."""


@pytest.fixture(scope="package")
def body():
    return np.array([[ep.H_ACT, ep.CONTRACTILE, ep.H_ACT], [ep.V_ACT, ep.EMPTY, ep.RIGID]])


@pytest.fixture(scope="package")
def task():
    """The robot stands on the ground; a crate falls beside it, and a plank lies far away."""
    scene = ep.EvoWorld()
    scene.add_from_array("crate", np.full((1, 1), ep.RIGID), 8, 3)
    scene.add_from_array("ground", np.full((1, 12), ep.FIXED), 0, 0)
    scene.add_from_array("plank", np.full((1, 2), ep.SOFT), 20, 0)
    return ep.Task(
        id="yard", world=scene, spawn=(2, 1), max_steps=40, reward=ep.rewards.walk, item="crate"
    )


@pytest.fixture(scope="package")
def shared_env(task, body):
    with jax.enable_x64(True):
        return ep.make(task, body)


@pytest.fixture
def env(shared_env, native):
    return shared_env


@pytest.fixture(scope="package")
def world(shared_env):
    return shared_env.world_of()


@pytest.fixture(scope="package")
def gait(shared_env):
    return 1.1 + 0.4 * np.sin(np.arange(50)[:, None] / 4 + np.arange(shared_env.n_actuators))


@pytest.fixture
def walk(env, gait):
    return ep.record(env, gait)
