"""The two random tasks over several resets, and goals of one's own."""

import json
import random

import gymnasium as gym
import numpy as np
from evogym.envs.multi_goal import BiWalk, Goal, WalkToX

BODY = np.array([[3, 3, 3], [4, 0, 4]])


class Wait(Goal):
    def __init__(self, steps):
        super().__init__("wait", ["robot_com_pos_final"])
        self.steps = steps

    def evaluate(self, args):
        self.steps -= 1
        return 0.5, self.steps < 0

    def get_obs(self, args):
        return np.array([self.steps, args["robot_com_pos_final"].shape[1]])


class Errands(BiWalk):
    def set_random_goals(self, *bounds):
        self.init_reward_goals([WalkToX(34), Wait(2), WalkToX(35), Wait(1)])


result = {"catcher": [], "goals": []}
random.seed(8)
catcher, walker = gym.make("Catcher-v0", body=BODY), gym.make("BidirectionalWalker-v0", body=BODY)
for _ in range(3):
    first, _ = catcher.reset(seed=0)
    pegs = catcher.unwrapped.world.objects["peg2"].get_pos()
    result["catcher"].append([*first[:2], *pegs, catcher.step(np.ones(5))[1]])
    first, _ = walker.reset(seed=0)
    result["goals"].append([*first[-3:], *(goal.x_goal for goal in walker.unwrapped.goals)])
result["next_draw"] = random.random()

env, result["errands"], done = Errands(BODY), [], False
env.reset()
while not done:
    observation, reward, done, _, _ = env.step(np.array([1.5, 0.7, 1.2, 1.0, 0.8]))
    result["errands"].append([*observation[-3:], reward, env.current_goal])
result["requirements"] = env.requirements
print(json.dumps(result))
