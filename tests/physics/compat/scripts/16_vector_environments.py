"""gymnasium's wrappers and vector environments, in this process, forked and spawned."""

import json
from functools import partial

import gymnasium as gym
import numpy as np


def make(task):
    import evogym.envs  # noqa: F401

    env = gym.make(task, body=np.array([[3, 4], [2, 3]]), max_episode_steps=3)
    env = gym.wrappers.RescaleAction(env, -1.0, 1.0)
    return gym.wrappers.RecordEpisodeStatistics(env)


def play(envs):
    envs.reset(seed=0)
    steps = [envs.step(np.sin(t + np.arange(3.0))[None]) for t in range(5)]
    envs.close()
    return [[*step[0][0, :4], step[1][0], bool(step[3][0])] for step in steps]


if __name__ == "__main__":
    makers = [partial(make, "Jumper-v0")]
    result = {"sync": play(gym.vector.SyncVectorEnv(makers))}
    for context in "fork", "spawn":
        result[context] = play(gym.vector.AsyncVectorEnv(makers, context=context))
    print(json.dumps(result))
