"""An EvoGym script that trains with Stable-Baselines3, and saves the policy for score_policy.py.

Arguments: a task id, the steps to train for, and the .npz file to write.
"""

import sys

import evogym.envs  # noqa: F401
import numpy as np
from evogym import get_full_connectivity
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv

BODY = np.array([[3, 3, 3, 3, 3]] * 2 + [[3, 3, 0, 3, 3]] * 3)

if __name__ == "__main__":
    task, steps, path = sys.argv[1:]
    robot = {"body": BODY, "connections": get_full_connectivity(BODY)}
    envs = make_vec_env(task, n_envs=4, seed=0, env_kwargs=robot)
    model = PPO("MlpPolicy", envs, n_steps=512, batch_size=256, ent_coef=0.0, seed=0)
    before, _ = evaluate_policy(model, envs, n_eval_episodes=4)
    model.learn(int(steps))

    scores = {"untrained": before}
    for method in "fork", "forkserver":
        workers = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": method}}
        envs = make_vec_env(task, env_kwargs=robot, **workers)
        scores[f"trained, in a {method} worker"], _ = evaluate_policy(model, envs, 1)
        envs.close()
    print(scores)
    weights = {name: value.numpy() for name, value in model.policy.state_dict().items()}
    np.savez(path, task=task, body=BODY, **weights)
