"""A loop that ignores `terminated`: instability, a NaN, and a second robot that folds."""

import json
from pathlib import Path

import evogym.envs
import gymnasium as gym
import numpy as np

CASE = json.loads((Path(__file__).resolve().parents[3] / "cases/unstable.json").read_text())
BODY, ACTIONS = np.array(CASE["body"]), np.array(CASE["actions"])
REST = np.ones(ACTIONS.shape[1])

env = gym.make("Walker-v0", body=BODY, max_episode_steps=len(ACTIONS) + 3)
env.reset()
result = {"steps": []}
for action in [*ACTIONS, *[REST] * 5]:
    _, reward, terminated, truncated, _ = env.step(action)
    result["steps"].append([round(reward, 6), bool(terminated), truncated, env.unwrapped.get_time()])
del result["steps"][:-8]
env.reset()
result["nan"] = [env.step(action)[1:3] for action in (REST * np.nan, REST)]
env.reset()
result["recovered"] = env.step(REST)[1:3]

world = evogym.EvoWorld()
world.add_from_array("ground", np.full((1, 40), 5), 0, 0)
world.add_from_array("calm", np.full((6, 9), 3), 20, 1)
world.add_from_array("wild", BODY, 1, 1)
sim, result["flags"] = evogym.EvoSim(world), []
for action in ACTIONS:
    sim.set_action("wild", action)
    result["flags"].append(int(sim.step()))
print(json.dumps(result))
