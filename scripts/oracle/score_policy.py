"""An EvoGym script that scores a policy of train_with_ppo.py, without torch.

Arguments: the policy's file, and a number of episodes with its own noise, seeded 0, 1 and so on.
"""

import sys

import evogym.envs  # noqa: F401
import gymnasium as gym
import numpy as np

policy, episodes = dict(np.load(sys.argv[1])), int(sys.argv[2])
env = gym.make(str(policy["task"]), body=policy["body"])


def layer(name: str, values: np.ndarray) -> np.ndarray:
    return policy[f"{name}.weight"] @ values + policy[f"{name}.bias"]


def score(seed: int, noise: np.ndarray) -> float:
    rng, (values, _) = np.random.default_rng(seed), env.reset()
    total, is_over = 0.0, False
    while not is_over:
        for hidden in "mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2":
            values = np.tanh(layer(hidden, values))
        action = rng.normal(layer("action_net", values), noise)
        values, reward, terminated, truncated, _ = env.step(action)
        total, is_over = total + float(reward), terminated or truncated
    return total


spread = np.exp(policy["log_std"])
noisy = [score(seed, spread) for seed in range(episodes)]
print(f"without noise: {score(0, 0 * spread):.4f}")
print(f"with noise: {np.mean(noisy):.4f} ± {np.std(noisy, ddof=1) / np.sqrt(episodes):.4f}")
print("each:", *np.round(noisy, 4))
