"""Intervals and tests over seeds, from SciPy. The same scores always give the same numbers."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

LEAST_FOR_AN_INTERVAL, LEAST_FOR_A_TEST = 3, 5  # seeds
LEVEL = 0.05
_RESAMPLES, _AT_ONCE = 5000, 250
_MOST_FOR_EXACT = 50  # seeds, beyond which the normal approximation is as good


class Estimate(NamedTuple):
    """With its 95% percentile bootstrap interval, which is NaN with too few seeds."""

    value: Any
    lower: Any
    upper: Any


def _estimate(strata: Sequence[np.ndarray], statistic: Callable[..., np.ndarray]) -> Estimate:
    """Each stratum is resampled by itself, along its last axis."""
    value = statistic(*strata, axis=-1)
    if min(stratum.shape[-1] for stratum in strata) < LEAST_FOR_AN_INTERVAL or not value.size:
        return Estimate(value, value * np.nan, value * np.nan)
    options = {"n_resamples": _RESAMPLES, "batch": _AT_ONCE, "method": "percentile", "rng": 0}
    result = stats.bootstrap(strata, statistic, axis=-1, vectorized=True, **options)
    return Estimate(value, *result.confidence_interval)


def mean(values: np.ndarray) -> Estimate:
    """Of (..., seeds) finite values."""
    return _estimate([values], np.mean)


def interquartile_mean(by_task: Sequence[np.ndarray]) -> Estimate:
    """The mean of the middle half of all runs, with seeds resampled within each task."""

    def statistic(*tasks: np.ndarray, axis: int) -> np.ndarray:
        return stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis)

    return _estimate(by_task, statistic)


def performance_profile(by_task: Sequence[np.ndarray], thresholds: np.ndarray) -> Estimate:
    """The share of runs above each threshold, with seeds resampled within each task."""

    def statistic(*tasks: np.ndarray, axis: int) -> np.ndarray:
        return np.mean([np.less.outer(thresholds, task).mean(axis) for task in tasks], axis=0)

    return _estimate(by_task, statistic)


def superiority(first: np.ndarray, second: np.ndarray) -> float:
    """Vargha and Delaney's A: the odds that a run of the first beats one of the second."""
    wins = stats.mannwhitneyu(first, second, method="asymptotic").statistic
    return float(wins / (len(first) * len(second)))


def rank_test(first: np.ndarray, second: np.ndarray) -> float:
    """The two-sided p-value of the Mann–Whitney U test."""
    both = np.concatenate([first, second])
    method: Any = "exact"
    if max(len(first), len(second)) > _MOST_FOR_EXACT:
        method = "asymptotic"
    elif len(np.unique(both)) < len(both):  # the exact method knows nothing of ties
        method = stats.PermutationMethod(rng=0)
    return float(stats.mannwhitneyu(first, second, method=method).pvalue)


def least_p(first: int, second: int) -> float:
    """What `rank_test` gives for groups of these sizes that do not overlap."""
    return 2 / math.comb(first + second, first)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Corrected so that the odds of any false finding among them stay within the level."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected
