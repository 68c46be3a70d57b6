"""How often the tests reject, and the intervals hold the mean, when no group differs."""

import argparse
from itertools import combinations

import numpy as np

from evogym_search.report import statistics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, rng = parser.parse_args().trials, np.random.default_rng(1)
    print(
        "| seeds | a test rejects | any of three corrected ones does | an interval holds the mean |"
    )
    print("|--:|--:|--:|--:|")
    for seeds in 5, 10, 20:
        groups = rng.normal(size=(trials, 3, seeds))
        p = np.array([[statistics.rank_test(*two) for two in combinations(g, 2)] for g in groups])
        corrected = np.array([statistics.holm(three).min() for three in p])
        _, lower, upper = statistics.mean(groups[:, 0])
        events = p <= statistics.LEVEL, corrected <= statistics.LEVEL, (lower <= 0) & (upper >= 0)
        print(f"| {seeds} | {' | '.join(f'{event.mean():.1%}' for event in events)} |")


if __name__ == "__main__":
    main()
