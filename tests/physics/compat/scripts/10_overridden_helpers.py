"""Change stock tasks by overriding what their `step` calls, and by setting their attributes."""

import json
import random

import numpy as np
from evogym import EvoWorld
from evogym.envs import BenchmarkBase, balance, change_shape, manipulate, traverse, walk

BODY = np.array([[3, 3, 4], [4, 2, 3], [1, 0, 4]])


class Hasty(traverse.StepsUp):
    """EvoGym's step passes over this `get_reward`, and over `get_obs` of Careful."""

    def __init__(self, body):
        super().__init__(body)
        self.sight_dist = 2

    def get_reward(self, before, after):
        return 3 * super().get_reward(before, after) + after[1].min()


class Blind(walk.Duck):
    def get_relative_pos_obs(self, name):
        return super().get_relative_pos_obs(name)[::7]

    def get_floor_obs(self, name, terrain, dist):
        return super().get_floor_obs(name, terrain, dist, sight_range=2)


class Careful(manipulate.CarrySmallRect):
    def __init__(self, body):
        super().__init__(body=body)
        self.thresh_height = 5.0

    def get_obs(self, *arrays):
        return 2 * super().get_obs(*arrays)


class Hurler(manipulate.ThrowSmallRect):
    def get_reward_throw(self, robot_before, robot_after, box_before, box_after):
        return box_after[1].mean() - robot_before[0].mean()


class Impatient(manipulate.ToppleBeam):
    def get_reward_topple(self, *arrays):
        return super().get_reward_topple(*arrays)[0], self.get_time() > 3

    def get_ort_obs(self, name):
        return np.zeros(0)


class Round(change_shape.MaximizeShape):
    def get_reward(self, before, after):
        hull = self.jarvis_march(after.T)
        return self.convex_poly_area(hull) + len(hull) + hull[1, 0] + self.CCW(*hull[:3])


class Homing(balance.BalanceJump):
    def get_reward(self, before, after):
        return super().get_reward(before, after) + self.get_obs(after).sum()


class Indoors(walk.WalkingFlat):
    """Its own world, and the stock step."""

    def __init__(self, body):
        self.world = EvoWorld()
        self.world.add_from_array("mat", np.array([[2] * 8, [5] * 8]), 0, 0)
        self.world.add_from_array("robot", body, 2, 2)
        BenchmarkBase.__init__(self, self.world)


class Skipping(traverse.StepsDown):
    def step(self, action):
        for _ in range(2):
            broke = super(traverse.StepsDown, self).step({"robot": action})
        return self.get_pos_com_obs("robot"), self.get_time(), broke


class Direct(manipulate.CatchSmallRect):
    """Calls the stock helpers itself."""

    def get_obs_catch(self, robot, box):
        return -super().get_obs_catch(robot, box)

    def get_reward_catch(self, *arrays):
        return 2 * super().get_reward_catch(*arrays) + self.get_reward(*arrays)

    def get_ort_obs(self, name):
        return np.zeros(0)


random.seed(0)
result = {}
for task in Direct, Hasty, Blind, Careful, Hurler, Impatient, Round, Homing, Indoors, Skipping:
    env = task(BODY)
    first, _ = env.reset()
    steps = [env.step(1.1 + 0.4 * np.cos(0.7 * t + np.arange(6))) for t in range(6)]
    result[task.__name__] = {
        "first": [len(first), first[3]],
        "last": steps[-1][0].tolist(),
        "rewards": [float(step[1]) for step in steps],
        "ends": [bool(step[2]) for step in steps],
    }
print(json.dumps(result))
