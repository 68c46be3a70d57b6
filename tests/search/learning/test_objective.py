"""PPO's mathematics against plain loops, written from the papers."""

import math

import jax
import numpy as np
import pytest
from scipy.stats import norm

import evogym_physics as ep
from evogym_search.learners.objective import Moments, Numbers, Samples, advantages_of, loss_of
from evogym_search.learners.program import paid

pytestmark = pytest.mark.usefixtures("float64")

NUMBERS = Numbers(
    0, 0, 0, 0, 0.2, value_weight=0.7, entropy_weight=0.05, discount=0.9, gae_lambda=0.8
)


@pytest.mark.parametrize("seed", range(3))
def test_advantages_are_the_faded_sums_of_surprises_up_to_an_episodes_end(seed):
    rng = np.random.default_rng(seed)
    rewards, values = rng.normal(size=(12, 3)), rng.normal(size=(13, 3))
    ends = rng.choice(["no", "true end", "time limit"], (12, 3), p=[0.7, 0.15, 0.15])
    at_the_limit = rng.normal(size=(12, 3))

    wanted = np.zeros((12, 3))
    for start, env in np.ndindex(12, 3):
        for t in range(start, 12):
            worth = {"no": values[t + 1, env], "true end": 0, "time limit": at_the_limit[t, env]}
            surprise = rewards[t, env] + 0.9 * worth[ends[t, env]] - values[t, env]
            wanted[start, env] += (0.9 * 0.8) ** (t - start) * surprise
            if ends[t, env] != "no":
                break
    last_values = at_the_limit * (ends == "time limit")
    found = advantages_of(rewards, values, ends != "no", last_values, NUMBERS)
    np.testing.assert_allclose(found, wanted, atol=1e-12)


@pytest.mark.parametrize("clip_value", [False, True])
def test_the_loss_and_its_gradient_are_those_of_the_clipped_objective(clip_value):
    rng, shape = np.random.default_rng(0), (40, 2, 3, 1)
    is_driven = np.broadcast_to(np.array([1, 0, 1, 1, 0, 0], bool).reshape(shape[1:]), shape)
    old_means, old_log_std = rng.normal(size=shape), rng.normal(0, 0.3, shape[1:])
    actions = rng.normal(old_means, np.exp(old_log_std))
    means, log_std = old_means + rng.normal(0, 0.2, shape), old_log_std + 0.05
    old_values, advantages, returns = rng.normal(size=(3, 40))
    values = old_values + rng.normal(0, 0.3, 40)

    def log_density(i, means, log_std):
        return norm.logpdf(actions[i], means[i], np.exp(log_std))[is_driven[i]].sum()

    def plain(log_std):
        total, clipped = 0.0, 0
        for i in range(40):
            ratio = math.exp(log_density(i, means, log_std) - old_densities[i])
            clipped += not 0.8 < ratio < 1.2
            total -= min(ratio * advantages[i], min(max(ratio, 0.8), 1.2) * advantages[i])
            near = min(max(values[i], old_values[i] - 0.2), old_values[i] + 0.2)
            errors = (values[i] - returns[i]) ** 2, clip_value * (near - returns[i]) ** 2
            total += 0.7 * max(errors) / 2
        assert 5 < clipped < 35
        return total / 40 - 0.05 * norm.entropy(scale=np.exp(log_std))[is_driven[0]].sum()

    old_densities = np.array([log_density(i, old_means, old_log_std) for i in range(40)])
    log_odds = old_densities + 3 * math.log(2 * math.pi) / 2  # ours leave the constant out
    old = Samples(None, actions, is_driven, log_odds, old_values, advantages, returns)
    loss, slopes = jax.value_and_grad(loss_of, 1)(means, log_std, values, old, NUMBERS, clip_value)
    assert loss == pytest.approx(plain(log_std), abs=1e-12)
    for cell in (0, 0, 0), (0, 1, 0):
        nudge = np.zeros(shape[1:])
        nudge[cell] = 1e-6
        slope = (plain(log_std + nudge) - plain(log_std - nudge)) / 2e-6
        assert slopes[cell] == pytest.approx(slope, abs=1e-7)


def test_running_moments_are_those_of_all_that_was_seen():
    batches = np.random.default_rng(0).normal(3, [1, 5], (4, 7, 2)) * np.arange(1, 5)[:, None, None]
    moments = Moments(np.zeros(2), np.ones(2), 0)
    for batch in batches:
        moments = moments.joined(batch)
    np.testing.assert_allclose(moments.mean, batches.mean(axis=(0, 1)))
    np.testing.assert_allclose(moments.variance, batches.var(axis=(0, 1)))


def test_a_refused_episode_ends_below_nothing_whatever_it_had_earned():
    earned = np.array([8.0, -1.0, 8.0, 8.0])
    status = np.array([ep.Status.SUNK, ep.Status.SUNK, ep.Status.NON_FINITE, ep.Status.END_RULE])
    np.testing.assert_array_equal(earned + paid(np.ones(4), earned, status), [-3, -4, -3, 9])
