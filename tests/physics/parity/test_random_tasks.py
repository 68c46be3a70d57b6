"""The draws of the two random tasks, against those of many resets of EvoGym."""

import jax
import numpy as np

import evogym_physics as ep
from physics.parity.replay import places_of
from reference.traces import read

OUR_DRAWS = 20_000


def our_draws(task_id):
    keys = jax.random.split(jax.random.key(0), OUR_DRAWS)
    return jax.device_get(jax.jit(jax.vmap(ep.get_task(task_id).draw))(keys))


def assert_same_distribution(ours, theirs):
    """By the Kolmogorov-Smirnov distance, at the 0.1% level."""
    values = np.union1d(ours, theirs)
    shares = [np.searchsorted(np.sort(x), values, side="right") / len(x) for x in (ours, theirs)]
    assert abs(shares[0] - shares[1]).max() < 1.95 * np.sqrt(1 / len(ours) + 1 / len(theirs))


def test_catcher_draws_evogyms_layouts_equally_often():
    layouts = [places_of(world) for world in ep.get_task("Catcher-v0").worlds]
    theirs = [layouts.index(scene["places"]) for scene in read("Catcher-v0")[0]["draws"]]
    ours, _ = our_draws("Catcher-v0")
    assert set(theirs) == set(ours.tolist()) == set(range(len(layouts)))
    assert_same_distribution(ours, theirs)
    expected = OUR_DRAWS / len(layouts)
    assert abs(np.bincount(ours) - expected).max() < 4 * np.sqrt(expected)


def test_bidirectional_walker_draws_goals_as_evogym_does():
    theirs = [scene["goals"] for scene in read("BidirectionalWalker-v0")[0]["draws"]]
    _, memory = our_draws("BidirectionalWalker-v0")
    cells = np.rint(memory.x / 0.1).astype(int)
    ours = [row[:total] for row, total in zip(cells, memory.total, strict=True)]

    def path_length(goals):
        return abs(np.diff(goals, prepend=35)).sum()

    assert set(np.concatenate(ours)) == set(np.concatenate(theirs))
    for measure in len, path_length, lambda goals: goals[0], lambda goals: goals[-1]:
        assert_same_distribution(list(map(measure, ours)), list(map(measure, theirs)))
    # Where a list stops is exact: the shortest whole path, and the longest that went on.
    assert min(map(path_length, ours)) == min(map(path_length, theirs))
    longest = [max(path_length(goals[:-1]) for goals in lists) for lists in (ours, theirs)]
    assert longest[0] == longest[1]
