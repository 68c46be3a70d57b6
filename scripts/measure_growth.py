"""Evolves 5×5 robots, starts a 7×7 search from them, and compares their scores in both."""

import argparse
import csv
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import evogym_search as es
from evogym_physics.build import dense, mesh

CONTROLLERS = "oscillator", "knots", "stages", "reflexes", "shared_mlp", "global_mlp"
QUIET = {
    "recipe": "plain",
    "precision": "float64",
    "pictures": False,
    "champion": {"finalists": 1, "held_out": 0},
}


def start_alike(bottom: Any, height: int) -> np.ndarray:
    """Unlike EvoGym, round the first heights of the lowest five rows the same on every grid."""
    above = mesh.corner_ys(bottom, height)[..., : height - 5]
    return np.concatenate([above, mesh.corner_ys(bottom, 5)], axis=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controllers", nargs="*", default=CONTROLLERS)
    parser.add_argument("--steps", type=int, help="of an episode; by default all 500")
    parser.add_argument("--same-start", action="store_true", help=start_alike.__doc__)
    options = parser.parse_args()
    if options.same_start:
        dense.corner_ys = start_alike
    print("| controller | robots | within 1e-9 | largest difference |\n|---|--:|--:|--:|")
    for controller in options.controllers:
        settings = QUIET | {
            "controller": controller,
            "population": 16,
            "strategy__survivor_share": 1,
        }
        settings["episode_steps"] = options.steps
        with tempfile.TemporaryDirectory() as folder:
            small, large = Path(folder, "small"), Path(folder, "large")
            es.search(generations=2, run_dir=small, **settings)
            es.search(generations=1, start_from=small, body__grid=[7, 7], run_dir=large, **settings)
            with (large / "founders.csv").open() as old, (large / "individuals.csv").open() as new:
                pairs = zip(csv.DictReader(old), csv.DictReader(new), strict=False)
                gaps = np.abs([float(a["source_fitness"]) - float(b["fitness"]) for a, b in pairs])
        print(
            f"| {controller} | {len(gaps)} | {np.sum(gaps <= 1e-9)} | {gaps.max():.1e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
