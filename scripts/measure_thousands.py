"""Measures experiment=thousands: its rate against bare evaluation, host time, and peak memory.

    taskset -c 0 python scripts/measure_thousands.py [key=value ...] [--populations N ...]

Each population runs in a process of its own, on one thread, with 50-step episodes. Generations 0
to 2 compile, and are left out. The bare evaluation plays the last generation's robots again, in one
call. Host time is all but what passes inside compiled programs, which a GPU would run.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from omegaconf import OmegaConf

import evogym_physics as ep
import evogym_search as es
from evogym_physics.tasks import chunks
from evogym_search.experiment.sizing import generation_bytes
from evogym_search.run import loop
from evogym_search.strategies.algorithms import Algorithm
from evogym_search.strategies.genetic.base import Genetic

WARMING = 3  # generations


def time_compiled_programs(spent: Counter[str]) -> None:
    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start = time.monotonic()
            result = jax.block_until_ready(function(*arguments))
            spent[part] += time.monotonic() - start  # type: ignore[assignment]
            return result

        return run

    programs = (Genetic, "ask"), (Genetic, "tell"), (Algorithm, "ask"), (Algorithm, "tell")
    for owner, name in (*programs, (es.GenomeSpace, "_decoded"), (es.GenomeSpace, "_sample_many")):
        setattr(owner, name, timed("strategy", getattr(owner, name)))
    compiled = chunks._compiled
    chunks._compiled = lambda *arguments: timed("physics", compiled(*arguments))  # type: ignore[assignment]


def measure(population: int, generations: int, settings: list[str]) -> dict[str, float]:
    spent, seen, run_generation = Counter[str](), dict[str, Any](), loop.run_generation
    time_compiled_programs(spent)

    def watched(experiment: Any, state: Any, *others: Any) -> Any:
        if state.generations == WARMING:
            spent.clear()
        seen.pop("last", None)
        ended = run_generation(experiment, state, *others)
        seen.update(experiment=experiment, last=ended.scored, spent=dict(spent))
        return ended

    loop.run_generation = watched  # type: ignore[assignment]
    with tempfile.TemporaryDirectory() as folder:
        own = {"population": population, "generations": WARMING + generations, "pictures": False}
        given: Any = OmegaConf.to_container(OmegaConf.from_dotlist(settings))
        es.search(experiment="thousands", run_dir=folder, **own | {"episode_steps": 50} | given)
        with Path(folder, "metrics.csv").open() as stream:
            before, *rows = list(csv.DictReader(stream))[WARMING - 1 :]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10

    experiment, last = seen["experiment"], seen["last"]
    scorer, params = experiment.scorer, last.genomes["controller"]
    options = {"precision": scorer.config.precision, "max_sink_depth": scorer.config.sink_limit}
    start = time.monotonic()
    bare = ep.evaluate_policy(scorer.task, last.bodies, scorer.controller, params, **options)
    bare_rate = bare.steps.sum() / (time.monotonic() - start)

    def gain(name: str) -> float:
        return float(rows[-1][name]) - float(before[name])

    def each(part: str, compiled: float = 0) -> float:
        return 1e6 * (np.sum([float(r[f"{part}_seconds"]) for r in rows]) - compiled) / robots

    rate, robots, inside = gain("env_steps") / gain("seconds"), gain("episodes"), seen["spent"]
    return {
        "population": population,
        "steps a second": rate,
        "% of the bare rate": 100 * rate / bare_rate,
        "µs, strategy, compiled": 1e6 * inside["strategy"] / robots,
        "µs, strategy, host": each("strategy", inside["strategy"]),
        "µs, recording, host": each("recording"),
        "µs, evaluation, host": each("physics", inside["physics"]),
        "peak MiB": peak,
        "estimated MiB for robots": generation_bytes(experiment.strategy, 1) / 2**20,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--populations", type=int, nargs="+", default=[2048, 20480, 65536])
    parser.add_argument("--one", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure(options.one, max(2, 20480 // options.one), options.settings)))
        return
    columns = []
    for population in options.populations:
        command = sys.executable, __file__, f"--one={population}", *options.settings
        printed = subprocess.check_output(command, env=os.environ | {"EVOGYM_THREADS": "1"})
        columns.append(json.loads(printed.splitlines()[-1]))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:,.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()
