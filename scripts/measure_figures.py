"""Times `report --figures` on a sweep of 100 made-up runs, and finds its peak memory."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import evogym_physics as ep
from evogym_search.files.logs import write_table

RUNS, SEEDS, POPULATION, STEPS = 100, 5, 64, 500


def write_robots(path: Path, generations: int, rng: np.random.Generator) -> None:
    ids = np.arange(generations * POPULATION)
    born = ids // POPULATION
    parents = [
        str(p) if p >= 0 else ""
        for p in (born - 1) * POPULATION + rng.integers(POPULATION, size=len(ids))
    ]
    scores = np.log1p(born) + rng.normal(size=len(ids))
    columns = {"id": ids, "parents": parents, "generation": born, "operator": ["new"] * len(ids)}
    columns |= {"body": rng.integers(5, size=(len(ids), 5, 5)), "reward": scores, "fitness": scores}
    write_table(path, columns | {"status": ["time_limit"] * len(ids), "steps": [STEPS] * len(ids)})


def write_run(folder: Path, task: str, group: int, seed: int, generations: int) -> None:
    rng, counts = np.random.default_rng(int(folder.name)), np.arange(1, generations + 1)
    best = np.maximum.accumulate((1 + group / 10) * np.log(counts) + rng.normal(size=generations))
    totals = {"episodes": counts * POPULATION, "env_steps": counts * POPULATION * STEPS}
    totals["seconds"] = np.cumsum(rng.uniform(0.4, 0.6, generations))
    columns: dict[str, Any] = {
        "generation": counts - 1,
        **totals,
        "distinct_bodies": counts * 30 + seed,
    }
    columns |= dict.fromkeys(["best_fitness", "mean_fitness", "best_reward"], best)
    columns["body_diversity"] = rng.uniform(0.9, 1, generations) / counts**0.2
    columns["best_body"] = ["|33333|41100|41133|44333|44333|"] * generations
    columns |= {f"other_{index}": rng.random(generations) for index in range(7)}
    write_table(folder / "metrics.csv", columns)

    config = {"format_version": 1, "task": {"id": task}, "seed": seed}
    config["choices"] = {"strategy": f"strategy_{group}"}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    champion = {"id": generations * POPULATION - 1, "reward": best[-1], "fitness": best[-1]}
    summary: dict[str, Any] = {name: float(column[-1]) for name, column in totals.items()}
    summary |= {"format_version": 1, "stopped_by": "max_steps", "generations": generations}
    (folder / "summary.json").write_text(
        json.dumps(summary | {"champion": champion | {"body": [[3]]}})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=4, choices=(1, 2, 4, 5, 10, 20))
    parser.add_argument("--generations", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder for the figures")
    parser.add_argument("--page", action="store_true", help="time the HTML page instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        sweep, robots = Path(name, "sweep"), Path(name, "robots.csv")
        write_robots(robots, options.generations, np.random.default_rng(0))
        groups = range(RUNS // SEEDS // options.tasks)
        for index, job in enumerate(product(ep.TASK_IDS[: options.tasks], groups, range(SEEDS))):
            write_run(sweep / str(index), *job, options.generations)
            (sweep / str(index) / "individuals.csv").hardlink_to(robots)
        command = [sys.executable, "-m", "evogym_search", "report", str(sweep)]
        command += [] if options.page else ["--figures", str(options.keep or Path(name, "out"))]
        started = time.monotonic()
        subprocess.run(command, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{time.monotonic() - started:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU time,"
        f" {used.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
