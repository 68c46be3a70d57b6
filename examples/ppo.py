"""Teaches one body to walk with Stable-Baselines3's PPO. See docs/how-to/gymnasium.md.

pip install stable-baselines3
python examples/ppo.py --save walker    # writes walker.zip and walker.pkl
python examples/ppo.py --compare        # the same settings on the official EvoGym too
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_physics import gym

try:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize
except ModuleNotFoundError:
    sys.exit("error: this example needs Stable-Baselines3: pip install stable-baselines3")

BODY = [[3, 3, 3, 3, 3], [3, 3, 3, 3, 3], [3, 3, 0, 3, 3], [3, 3, 0, 3, 3], [3, 3, 0, 3, 3]]
ACTION_OFFSET = 1.1  # centres the actions, as PPO expects: they run from -0.5 to 0.5
SETTINGS = {
    "n_steps": 64,
    "batch_size": 512,
    "n_epochs": 4,
    "learning_rate": 1e-3,
    "policy_kwargs": {"log_std_init": -1.0},
}
TRAINING_STEPS, COMPARED_STEPS = 250_000, 30_000
REPORTS = 10


class Batch(VecEnv):
    """A gymnasium VectorEnv with autoreset_mode="SameStep", as Stable-Baselines3 wants it."""

    def __init__(self, envs):
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        done, infos = terminated | truncated, [{} for _ in rewards]
        for member in np.flatnonzero(done):
            infos[member]["terminal_observation"] = info["final_obs"][member]
            infos[member]["TimeLimit.truncated"] = not terminated[member]
        return observations, rewards, done, infos

    def close(self):
        self.envs.close()

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False for _ in self._get_indices(indices)]

    def set_attr(self, *arguments, **options):
        raise NotImplementedError("the members are not separate environments")

    env_method = set_attr


def our_envs(task, body, connections, count):
    options = {"autoreset_mode": "SameStep", "action_offset": ACTION_OFFSET}
    return gym.make_vec(task, count, body=body, connections=connections, **options)


def evogym_envs(task, body, connections, count):
    """EvoGym needs Python 3.10, so it runs in worker processes, one for each core."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
    from oracle import OracleError
    from oracle.vector import EvoGymVectorEnv

    try:
        return EvoGymVectorEnv(task, body, connections, count, ACTION_OFFSET)
    except OracleError as error:
        sys.exit(f"error: {error}")


def train(make_envs, robot, options):
    """The model, the seconds of starting up (building and compiling), and those of training."""
    began = time.perf_counter()
    envs = make_envs(options.task, *robot, options.envs)
    try:
        envs.reset()
        started = time.perf_counter()
        env = VecNormalize(VecMonitor(Batch(envs)))
        model = PPO("MlpPolicy", env, seed=options.seed, device="cpu", **SETTINGS)
        ready = time.perf_counter()  # torch's own start is counted for neither simulator
        for report in range(1, REPORTS + 1):
            if (steps := options.steps * report // REPORTS - model.num_timesteps) > 0:
                model.learn(steps, reset_num_timesteps=False)
                if returns := [episode["r"] for episode in model.ep_info_buffer][-options.envs :]:
                    line = f"{model.num_timesteps:9,} steps: mean return {np.mean(returns):6.2f}"
                    print(line, flush=True)
        return model, started - began, time.perf_counter() - ready
    finally:
        envs.close()


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", default="Walker-v0")
    parser.add_argument("--robot", type=Path, help="a body file; by default a 5 × 5 biped")
    parser.add_argument("--steps", type=int, help=f"{TRAINING_STEPS}; {COMPARED_STEPS} to compare")
    parser.add_argument("--envs", type=int, default=32, help="robots stepped at once")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", metavar="NAME", help="for the policy and its normalisation")
    parser.add_argument("--compare", action="store_true", help="train on EvoGym too, and time both")
    options = parser.parse_args()
    if options.steps is None:
        options.steps = COMPARED_STEPS if options.compare else TRAINING_STEPS
    if min(options.steps, options.envs) < 1 or options.seed < 0:
        parser.error("give --steps and --envs of 1 or more, and a --seed of 0 or more.")
    return options


def main():
    options = parse_arguments()
    robot = ep.load_robot(options.robot) if options.robot else (np.array(BODY), None)
    torch.set_num_threads(1)  # the network is small, and idle threads would spin on the cores
    simulators = {"ours": our_envs} | ({"EvoGym": evogym_envs} if options.compare else {})
    times = []
    for name, make_envs in simulators.items():
        model, starting, training = train(make_envs, robot, options)
        times.append((training, starting + training))
        rate = model.num_timesteps / training
        print(f"{name}: {starting:.1f} s to start, {training:.1f} s to train, {rate:,.0f} steps/s")
        if options.save and name == "ours":
            model.save(f"{options.save}.zip")
            model.get_env().save(f"{options.save}.pkl")
    if options.compare:
        in_training, in_all = np.divide(times[1], times[0])
        print(f"speed-up: {in_training:.1f} in training, {in_all:.1f} with starting up")


if __name__ == "__main__":
    try:
        main()
    except (ep.InputError, OSError) as error:
        sys.exit(f"error: {error}")
