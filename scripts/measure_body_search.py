"""Shows that evolution strategies search over bodies: against the same with the body frozen.

    python scripts/measure_body_search.py [--steps 50] [--seeds 3] [--generations 11]

Each run has 2,048 robots a generation, and recipe=plain. Both runs of a pair have the same random
generation 0. Prints the fewest distinct bodies in the last generation, and the mean best reward.
"""

import argparse
import csv
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import evogym_search as es

POPULATION = 2048


def run(generations: int, **settings: Any) -> tuple[int, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings |= {"recipe": "plain", "population": POPULATION, "generations": generations}
        final = {"starts": 1, "held_out": 0}
        summary = es.search(run_dir=folder, pictures=False, champion=final, **settings).summary
        with Path(folder, "individuals.csv").open() as stream:
            last = list(csv.DictReader(stream))[-POPULATION:]
    return len({row["body"] for row in last}), summary["champion"]["reward"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("steps", 50), ("seeds", 3), ("generations", 11):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--strategies", nargs="+", default=["snes", "open_es", "sep_cma_es"])
    options = parser.parse_args()
    print("| strategy | task | distinct bodies | reward | frozen | pairs won |")
    for task, strategy in product(("Walker-v0", "Climber-v0"), options.strategies):
        shared = {"task": task, "strategy": strategy, "episode_steps": options.steps}
        free, frozen = (
            np.array(
                [run(options.generations, seed=s, **shared, **own) for s in range(options.seeds)]
            )
            for own in ({}, {"strategy.body_changes": 0})
        )
        rewards = f"{free[:, 1].mean():.3f} | {frozen[:, 1].mean():.3f}"
        won = f"{np.sum(free[:, 1] > frozen[:, 1])} of {options.seeds}"
        print(
            f"| `{strategy}` | {task} | {free[:, 0].min():,.0f} | {rewards} | {won} |", flush=True
        )


if __name__ == "__main__":
    main()
