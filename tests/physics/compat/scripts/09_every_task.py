"""A few steps of all 32 tasks, the random ones under `random.seed`."""

import json
import random

import evogym.envs
import gymnasium as gym
import numpy as np

BODY = np.array([[3, 4, 0], [1, 3, 2], [4, 0, 4]])

result = {}
for name in evogym.BASELINE_ENV_NAMES:
    random.seed(name)
    env = gym.make(name, body=BODY)
    first, info = env.reset()
    steps = [env.step(1.1 + 0.5 * np.sin(t + 2.0 * np.arange(5))) for t in range(4)]
    last = steps[-1][0]
    if name in ("Lifter-v0", "Catcher-v0", "BeamToppler-v0", "BeamSlider-v0"):
        last = np.delete(last, 6)  # the angle of an item that has not turned is rounding noise
    result[name] = {
        "class": type(env.unwrapped).__name__,
        "objects": sorted(env.unwrapped.world.objects)[:3],
        "size": env.observation_space.shape[0],
        "first": [*first[:7], first @ np.cos(np.arange(len(first)))],
        "last": last @ np.cos(np.arange(len(last))),
        "rewards": [step[1] for step in steps],
        "flags": [bool(flag) for flag in steps[-1][2:4]],
    }
    env.close()
print(json.dumps(result))
