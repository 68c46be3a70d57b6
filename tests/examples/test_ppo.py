"""The part of the recipe that needs no torch: what Stable-Baselines3 is told of each step."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from evogym_physics import gym

EXAMPLE = Path(__file__).parents[2] / "examples" / "ppo.py"
BODY = np.array([[3, 0], [4, 3]])


class VecEnv:
    def __init__(self, count, observation_space, action_space):
        self.action_space, self._seeds = action_space, list(range(count))

    def _reset_seeds(self):
        self._seeds = [None] * len(self._seeds)


@pytest.mark.usefixtures("native")
def test_an_ending_gives_the_last_observation_its_cause_and_a_new_start(monkeypatch):
    stand_in = SimpleNamespace(PPO=None, VecEnv=VecEnv, VecMonitor=None, VecNormalize=None)
    for name in ("torch", "stable_baselines3", "stable_baselines3.common.vec_env"):
        monkeypatch.setitem(sys.modules, name, stand_in)
    example = runpy.run_path(str(EXAMPLE))
    batch = example["Batch"](example["our_envs"]("Catcher-v0", BODY, None, 3))
    np.testing.assert_allclose([batch.action_space.low, -batch.action_space.high], -0.5)
    batch.envs = gym.make_vec(
        "Catcher-v0", 3, body=BODY, autoreset_mode="SameStep", max_episode_steps=2
    )
    first = batch.reset()

    batch.step_async([[1.5] * 3, [np.nan] * 3, [1.5] * 3])
    _, rewards, done, infos = batch.step_wait()
    assert (done.tolist(), rewards[1], infos[0]) == ([False, True, False], -3, {})
    assert infos[1]["TimeLimit.truncated"] is False

    batch.step_async(np.full((3, 3), 1.5))
    observations, _, done, infos = batch.step_wait()
    assert done.tolist() == [True, False, True]
    assert infos[0]["TimeLimit.truncated"] is True
    shape = slice(-16, None)  # of the 8 points; the rest depends on the draw
    np.testing.assert_array_equal(observations[0, shape], first[0, shape])
    assert (infos[0]["terminal_observation"][shape] != first[0, shape]).all()
