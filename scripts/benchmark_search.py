"""Measures whole searches: their rate, start-up time, memory, and time against population size."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import evogym_physics as ep
import evogym_search as es
from oracle.workload import random_workload
from timing import peak_memory

QUIET = {
    "recipe": "plain",
    "pictures": False,
    "protocol": "evogym",
    "guard": True,
    "champion__held_out": 0,
}


def _steady_rate(folder: Path) -> float:
    """Over all generations but the first, which compiles."""
    with (folder / "metrics.csv").open() as stream:
        first, *_, last = csv.DictReader(stream)
    steps, seconds = (float(last[key]) - float(first[key]) for key in ("env_steps", "seconds"))
    return steps / seconds


def rates(folder: Path) -> None:
    """Searches and the bare rollout take turns, so that a drifting machine slows both."""
    bodies, actions = random_workload(ep.get_task("Walker-v0"), 256, 500)
    measured: dict[str, list[float]] = {}
    ep.evaluate_actions("Walker-v0", bodies[:1], actions[:1])
    for seed in range(2):
        started = time.perf_counter()
        steps = ep.evaluate_actions("Walker-v0", bodies, actions).steps.sum()
        measured.setdefault("evaluate_actions", []).append(steps / (time.perf_counter() - started))
        for name in ("oscillator", "shared_mlp"):
            run = es.search(
                controller=name,
                seed=seed,
                generations=8,
                run_dir=folder / f"{name}{seed}",
                **QUIET,
            )
            measured.setdefault(f"a search, {name}", []).append(_steady_rate(run.folder))
    for name, values in measured.items():
        share = np.mean(values) / np.mean(measured["evaluate_actions"])
        print(f"| {name} | {np.mean(values):,.0f} | {share:.0%} |")


def startup(folder: Path) -> None:
    environment = os.environ | {"XDG_CACHE_HOME": str(folder)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    for name in ("cold", "warm"):
        command = [
            sys.executable,
            "-m",
            "evogym_search",
            "generations=1",
            "recipe=plain",
            f"run_dir={folder / name}",
        ]
        started = time.perf_counter()
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            assert process.stderr is not None
            next(line for line in process.stderr if line.startswith(b"generation 1"))
            first = time.perf_counter() - started
        whole = time.perf_counter() - started
        print(f"{name}: {first:.1f} s to the end of the first generation, {whole:.1f} s to exit")


def note_memory(generation: int, rng: np.random.Generator) -> list[es.Case]:
    if generation % 250 == 249:
        print(f"generation {generation + 1}: peak {peak_memory() / 1e6:.0f} MB", flush=True)
    return [es.Case()]


def memory(folder: Path) -> None:
    small = {"population": 16, "episode_steps": 20, "checkpoint_seconds": 1}
    es.search(
        generations=2000, cases__source=note_memory, run_dir=folder / "long", **small, **QUIET
    )


def populations(folder: Path) -> None:
    for size in (256, 1024, 4096, 16384):
        settings = {"population": size, "generations": max(2, 4096 // size), "episode_steps": 25}
        run = es.search(run_dir=folder / str(size), **settings, **QUIET)
        milliseconds = 25e3 / _steady_rate(run.folder)
        print(f"| {size:,} | {milliseconds:.2f} ms a robot | peak {peak_memory() / 1e6:.0f} MB |")


if __name__ == "__main__":
    measures = {function.__name__: function for function in (rates, startup, memory, populations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    with tempfile.TemporaryDirectory() as scratch:
        measures[parser.parse_args().measure](Path(scratch))
