"""Against values that are worked out here without SciPy, by listing every case."""

from itertools import combinations, product

import numpy as np
import pytest

from evogym_search.report import statistics


def wins(first, second):
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 2, 3, 4, 5], [6, 7, 8, 9, 10]),
        ([1.1, 5.2, 6.3, 7.4, 9.5], [0.1, 0.5, 2.2, 3.3, 5.9, 6.0]),
        ([1, 2, 2, 3, 7], [2, 3, 7, 7, 8]),
        ([1] * 5, [1] * 5),
    ],
)
def test_the_rank_test_and_the_effect_size_match_a_count_of_all_relabellings(first, second):
    both, found = np.array(first + second, float), wins(first, second)
    splits = map(list, combinations(range(len(both)), len(first)))
    null = np.array([wins(both[rows], np.delete(both, rows)) for rows in splits])
    p = min(1, 2 * min(np.mean(null <= found), np.mean(null >= found)))
    first, second = np.split(both, [len(first)])
    assert statistics.rank_test(first, second) == pytest.approx(p, rel=1e-12)
    assert statistics.superiority(first, second) == found / (len(first) * len(second))


def test_holms_correction():
    corrected = statistics.holm([0.04, 0.005, 0.6, 0.03, 0.7])
    np.testing.assert_allclose(corrected, [0.12, 0.025, 1, 0.12, 1])


def assert_is_the_interval(estimate, everything):
    """With 5,000 resamples, the standard error of the share beyond an end is 0.0022."""
    for end, share in (estimate.lower, 0.025), (estimate.upper, 0.975):
        assert (
            np.mean(everything < end - 1e-12) - 0.007
            <= share
            <= np.mean(everything <= end + 1e-12) + 0.007
        )


def test_an_interval_matches_a_list_of_all_resamples():
    scores = np.array([0.3, 1.7, 2.2, 4.9, 9.1])
    estimate = statistics.mean(scores)
    assert estimate.value == pytest.approx(3.64)
    assert_is_the_interval(estimate, np.mean(list(product(scores, repeat=5)), axis=1))
    assert np.isnan(statistics.mean(scores[:2]).lower)


def test_across_tasks_seeds_are_resampled_within_each_task():
    tasks = np.array([[0.0, 0.13, 0.31, 0.92], [0.44, 0.58, 0.77, 1.0]])
    resamples = np.sort([a + b for a, b in product(*(product(task, repeat=4) for task in tasks))])
    middle = statistics.interquartile_mean(list(tasks))
    assert middle.value == pytest.approx((0.31 + 0.44 + 0.58 + 0.77) / 4)
    assert_is_the_interval(middle, resamples[:, 2:6].mean(axis=1))
    profile = statistics.performance_profile(list(tasks), np.array([0.0, 0.5]))
    np.testing.assert_equal(profile.value, [7 / 8, 4 / 8])
    at_half = statistics.Estimate(*(values[1] for values in profile))
    assert_is_the_interval(at_half, (resamples > 0.5).mean(axis=1))


def test_about_one_test_in_twenty_rejects_when_nothing_differs():
    groups = np.random.default_rng(0).lognormal(size=(1000, 2, 10))
    rejections = sum(statistics.rank_test(*pair) <= 0.05 for pair in groups)
    assert 25 <= rejections <= 62  # the exact test rejects 4.3% at this size, give or take 0.6%
