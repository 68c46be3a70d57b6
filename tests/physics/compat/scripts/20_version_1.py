"""A script in the style of EvoGym 1, which no longer installs.

Its answers come from the second branch, which says the same in EvoGym 2.0.0's terms.
"""

import json
import sys

import evogym.envs
import numpy as np

BODY = np.array([[3, 3, 4], [4, 0, 1]])

if "evogym_physics" in sys.modules:
    import gym
    from gym.envs.registration import register
    from gym.spaces.box import Box
    from gym.wrappers.monitoring import video_recorder

    np.bool = bool  # as Stable-Baselines3 1.x does

    class Doubled(gym.RewardWrapper):
        def reward(self, reward):
            return 2 * reward

    class Own(evogym.envs.EvoGymBase, gym.utils.EzPickle):
        def __init__(self, world):
            gym.utils.EzPickle.__init__(self, world)
            evogym.envs.EvoGymBase.__init__(self, world)
            self.action_space = Box(low=0.6, high=1.6, shape=(4,), dtype=np.float)

        def reset(self):
            super().reset()
            return self.get_pos_com_obs("robot")

        def step(self, action):
            done = super().step({"robot": action})
            return self.get_pos_com_obs("robot"), 0.0, done, {}

    register(id="Own-v0", entry_point=Own)
    env = Doubled(gym.make("evogym.envs:UpStepper-v0", body=BODY, max_episode_steps=3))
    assert env.seed(7) == [7]
    first = env.reset()
    steps = [env.step(np.array([-0.5, 0.3, 0.9, 0.0])) for _ in range(3)]
    assert steps[-1][3] == {"TimeLimit.truncated": True}
    assert env.get_time() == 3
    env.default_viewer.set_resolution((80, 40))
    assert env.render(mode="img", hide_grid=True).shape == (40, 80, 3)
    own = gym.make("Own-v0", world=env.world)
    own.reset()
    centre = own.step(np.array([0.7, 1.3, 1.5, 1.0]))[0]
else:
    import gymnasium

    env = gymnasium.make("UpStepper-v0", body=BODY, max_episode_steps=3)
    first, _ = env.reset()
    steps = [env.step(1 + np.array([-0.5, 0.3, 0.9, 0.0])) for _ in range(3)]
    steps = [(seen, 2 * reward, ended or cut) for seen, reward, ended, cut, _ in steps]
    own = evogym.envs.EvoGymBase(env.unwrapped.world)
    own.step({"robot": np.array([0.7, 1.3, 1.5, 1.0])})
    centre = own.get_pos_com_obs("robot")

outcomes = [[*step[0].tolist(), float(step[1]), bool(step[2])] for step in steps]
print(json.dumps({"first": first.tolist(), "steps": outcomes, "own": centre.tolist()}))
