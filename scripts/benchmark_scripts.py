"""Times one script, unchanged, on EvoGym and here: a `gym.make` for each body, and an episode.

The sides take turns, each in a new process, and each body's best episode counts. Making includes
the first reset.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import evogym_physics as ep
from oracle.interpreter import OracleError, evogym_python, last_line
from oracle.workload import positive, random_workload
from timing import describe_machine, print_heading, print_row

SCRIPT = str(Path(__file__).with_name("oracle") / "one_environment.py")


def timings(command: list[str]) -> dict:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise OracleError(f"`{' '.join(command)}` failed: {last_line(done.stderr)}")
    return json.loads(last_line(done.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="Walker-v0")
    parser.add_argument("--bodies", type=positive, default=8)
    parser.add_argument("--repeats", type=positive, default=3)
    options = parser.parse_args()
    task = ep.get_task(options.task)
    here = [sys.executable, "-m", "evogym_physics.compat", SCRIPT]
    sides = {
        "EvoGym": [evogym_python(), SCRIPT, "gymnasium"],
        "`python -m evogym_physics.compat`": [*here, "gymnasium"],
        "`from evogym_physics import gym`": [*here, "evogym_physics.gym"],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "workload.npz"))
        bodies, actions = random_workload(task, options.bodies + 1, task.max_steps)
        np.savez(path, bodies=bodies, actions=actions)
        rounds = [
            [timings([*command, task.id, path]) for command in sides.values()]
            for _ in range(options.repeats)
        ]

    print(describe_machine("native"))
    print(f"{task.id}, {len(bodies)} bodies, full episodes, best of {options.repeats}")
    print_heading("", "steps/s", "ratio", "first make, ms", "later ones, median", "slowest")
    rates = []
    for side, runs in zip(sides, zip(*rounds, strict=True), strict=True):
        rates.append(runs[0]["steps"] / np.min([run["stepping"] for run in runs], axis=0).sum())
        making = 1000 * np.array([run["making"] for run in runs])
        times = np.median(making[:, 0]), np.median(making[:, 1:]), making[:, 1:].max()
        ratio = f"{rates[-1] / rates[0]:.1f}"
        print_row(side, f"{rates[-1]:,.0f}", ratio, *(f"{value:.1f}" for value in times))


if __name__ == "__main__":
    try:
        main()
    except (ep.InputError, OracleError) as error:
        sys.exit(f"error: {error}")
