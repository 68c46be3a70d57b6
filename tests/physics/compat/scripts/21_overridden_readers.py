"""Tasks whose readers are replaced, as for a miscalibrated sensor: rewards and endings follow."""

import json
import random

import evogym.envs  # noqa: F401
import gymnasium as gym
import numpy as np
from evogym import BASELINE_ENV_NAMES

BODY = np.array([[3, 3, 3, 2], [4, 1, 4, 0]])
CHANGES = {
    "object_pos_at_time": lambda positions: positions * 1.25,
    "object_vel_at_time": lambda velocities: velocities + 1,
    "object_orientation_at_time": lambda angle: 2 + np.sin(angle) / 2,
    "get_time": lambda time: max(time - 1, 0),
    "convex_poly_area": lambda area: area * 2,
    "jarvis_march": lambda corners: np.asarray(corners) * 3,
}


def summary(env):
    random.seed(0)
    numbers = [env.reset()[0].sum()]
    for step in range(2):
        observation, reward, done, *_ = env.step(np.linspace(0.7, 1.5, 5) + step / 10)
        numbers += [observation.sum(), reward, done]
    return [float(number) for number in numbers]


def changed(original, change):
    return lambda *arguments: change(original(*arguments))


answers = {}
for task in BASELINE_ENV_NAMES:
    env = gym.make(task, body=BODY).unwrapped
    stock = type(env)
    for name, change in CHANGES.items():
        if hasattr(stock, name):
            env.__class__ = type("Sub", (stock,), {name: changed(getattr(stock, name), change)})
            answers[f"{task} {name}"] = summary(env)
    blocks = [name for name in dir(stock) if name.startswith("get_") and name.endswith("_obs")]
    shifted = {
        name: changed(getattr(stock, name), lambda block, by=2.0**number: block + by)
        for number, name in enumerate(name for name in blocks if name != "get_obs")
    }
    env.__class__ = type("Sub", (stock,), shifted)
    answers[f"{task} blocks"] = summary(env)
    env.__class__ = stock
    env.sight_dist, env.thresh_height = 1, 9.0
    answers[f"{task} attributes"] = summary(env)
    env.object_pos_at_time = changed(env.object_pos_at_time, lambda positions: positions + 20)
    answers[f"{task} far away"] = summary(env)
print(json.dumps(answers))
