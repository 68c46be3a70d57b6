"""An EvoGym script that plays an exported policy from starts moved as held-out ones are.

Arguments: the folder that `evogym-search export` wrote, and a number of episodes.
"""

import runpy
import sys
from pathlib import Path

import evogym.envs  # noqa: F401
import gymnasium as gym
import numpy as np

JITTER = 0.001  # world units

folder, episodes = Path(sys.argv[1]), int(sys.argv[2])
policy = runpy.run_path(str(folder / "player.py"))["Player"].load(folder / "policy.npz")
body, links = np.load(folder / "robot.npz").values()


def score(shift: tuple[float, float]) -> float:
    env = gym.make(str(policy.arrays["task"]), body=body, connections=links)
    observation, total, is_over = env.reset()[0], 0.0, False
    env.unwrapped.sim.translate_object(*shift, "robot")  # type: ignore[attr-defined]
    policy.reset()
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, is_over = total + float(reward), terminated or truncated
    return total


shifts = np.random.default_rng(0).uniform((-JITTER, 0), (JITTER, JITTER), (episodes, 2))
moved = [score(tuple(shift)) for shift in shifts]
print(f"from the task's start: {score((0, 0)):.4f}")
print(f"from moved starts: {np.mean(moved):.4f} ± {np.std(moved, ddof=1) / np.sqrt(episodes):.4f}")
