"""The mathematics of PPO (Schulman et al. 2017), for one policy."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


class Numbers(NamedTuple):
    """The settings that are data, so that a sweep over them compiles once."""

    rate: Any
    final_rate: Any
    adam_epsilon: Any
    max_gradient_norm: Any
    clip: Any
    value_weight: Any
    entropy_weight: Any
    discount: Any
    gae_lambda: Any
    daring: Any = 0.0
    patience: Any = 0
    initial_log_std: Any = 0.0
    final_log_std: Any = None
    progress_per_update: Any = 0.0  # from `rate` towards `final_rate`


class Samples(NamedTuple):
    """Decisions, along the first axis."""

    inputs: Array
    actions: Array  # (n, H, W, axes), before the gait is added and they are clipped
    is_driven: Array  # the same shape: the actions that reach an actuator
    log_odds: Array
    values: Array
    advantages: Array
    returns: Array


class Moments(NamedTuple):
    mean: Any
    variance: Any
    count: Any

    def joined(self, batch: Array) -> "Moments":
        """With the values along the first axis of `batch` (Chan et al. 1979)."""
        count = self.count + len(batch)
        share, shift = len(batch) / count, batch.mean(axis=0) - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * batch.var(axis=0)
        return Moments(self.mean + share * shift, variance, count)


def advantages_of(
    rewards: Array, values: Array, has_ended: Array, last_values: Array, numbers: Numbers
) -> Array:
    """Generalised advantage estimates (Schulman et al. 2016), with time on the first axis.

    Args:
        values: of the state before each decision, and one more after the last.
        has_ended: whether the decision was an episode's last.
        last_values: where it was, what the state that it led to is worth: 0 after a true end.
    """
    ahead = jnp.where(has_ended, last_values, values[1:])
    surprises = rewards + numbers.discount * ahead - values[:-1]
    fading = jnp.where(has_ended, 0, numbers.discount * numbers.gae_lambda)

    def add(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        return (total := now[0] + now[1] * later), total

    return jax.lax.scan(add, jnp.zeros_like(rewards[0]), (surprises, fading), reverse=True)[1]


def log_odds_of(noise: Array, log_std: Array, is_driven: Array) -> Array:
    """Of actions that lie `noise` standard deviations from their means, but for a constant."""
    return jnp.where(is_driven, -0.5 * noise**2 - log_std, 0).sum(axis=(-3, -2, -1))


def loss_of(
    means: Array, log_std: Array, values: Array, old: Samples, numbers: Numbers, clip_value: bool
) -> Array:
    noise = (old.actions - means) * jnp.exp(-log_std)
    ratios = jnp.exp(log_odds_of(noise, log_std, old.is_driven) - old.log_odds)
    clipped = jnp.clip(ratios, 1 - numbers.clip, 1 + numbers.clip)
    gain = jnp.minimum(ratios * old.advantages, clipped * old.advantages).mean()
    errors = (values - old.returns) ** 2
    if clip_value:
        near = old.values + jnp.clip(values - old.values, -numbers.clip, numbers.clip)
        errors = jnp.maximum(errors, (near - old.returns) ** 2)
    entropies = log_std + float(np.log(2 * np.pi * np.e) / 2)
    entropy = (old.is_driven.mean(axis=0, dtype=log_std.dtype) * entropies).sum()
    return numbers.value_weight * errors.mean() / 2 - gain - numbers.entropy_weight * entropy
