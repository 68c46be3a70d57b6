"""Measures over how many steps the gradient of a return predicts what a change of actions does."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep

BODY = np.array([[3, 3, 3], [4, 1, 4], [4, 0, 4]])
TRIALS, HORIZONS = 24, (1, 3, 10, 30, 100)
TINY, USEFUL = 1e-7, 0.02


def measure(task: str) -> None:
    env, rng = ep.make(task, BODY), np.random.default_rng(0)
    steps, shape = np.arange(max(HORIZONS))[:, None], (TRIALS, 1, env.n_actuators)
    actions = 1.1 + 0.3 * np.sin(0.25 * steps + rng.uniform(0, 2 * np.pi, shape))
    directions = rng.normal(size=shape) * np.ones_like(actions)

    @jax.jit
    @jax.vmap
    def returns(actions: Array) -> Array:
        _, outputs = jax.lax.scan(ep.make_task_episode_step(env), env.reset()[1], actions)
        return jnp.cumsum(outputs.reward)[np.array(HORIZONS) - 1]

    def secant(size: float) -> Array:
        return (
            (returns(actions + size * directions) - returns(actions - size * directions)) / 2 / size
        )

    slopes = np.array(jax.jvp(returns, (actions,), (directions,))[1])
    tiny, useful = np.array(secant(TINY)), np.array(secant(USEFUL))
    for column, horizon in enumerate(HORIZONS):
        slope = slopes[:, column]
        is_exact = abs(slope - tiny[:, column]) <= 0.01 * abs(tiny[:, column])
        agrees = np.sign(slope) == np.sign(useful[:, column])
        correlation = np.corrcoef(slope, useful[:, column])[0, 1]
        print(f"| {task} | {horizon} | {is_exact.sum()} | {agrees.sum()} | {correlation:.2f} |")


if __name__ == "__main__":
    print(f"| task | steps | within 1% at {TINY:g} | right sign at {USEFUL:g} | correlation |")
    print("|---|--:|--:|--:|--:|")
    with ep.use_precision("float64"):
        for task_id in ("HeightMaximizer-v0", "Walker-v0"):
            measure(task_id)
