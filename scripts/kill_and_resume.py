"""Kills runs at random moments, and checks that each still ends as a run left alone does.

    python scripts/kill_and_resume.py [--kills 200] [--kinds default learn thousands afpo ...]

A run is killed several times before it may end, and goes on by `resume` or by its first command. A
kill comes during the start, some time after a checkpoint, or as one is being written.
A kind that is not in the table below is a strategy.
"""

import argparse
import csv
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import evogym_search as es
from evogym_search import cli

SHARED = "checkpoint_seconds=0.05", "pictures=false", "champion.starts=2", "champion.held_out=2"
KINDS = {
    "default": ("generations=50", "episode_steps=40"),
    "learn": (
        *("recipe=learn", "generations=16", "episode_steps=40", "population=16", "race.share=0.6"),
        *("learner.envs=4", "learner.decisions=8", "learner.minibatch=16", "learner.steps=2048"),
    ),
    "thousands": ("experiment=thousands", "generations=16", "episode_steps=3"),
}
FOR_A_STRATEGY = "generations=200", "population=16", "episode_steps=40", "polish.share=0.25"
KILLS_OF_A_RUN = 12

# Each process is forked from one that has done the imports, which saves a third of the time.
PROCESSES = multiprocessing.get_context("forkserver")


def _run_quietly(arguments: list[str]) -> None:
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    cli.main(arguments)


def _launch(kind: str, run: Path, by_resume: bool = False) -> BaseProcess:
    first = [*SHARED, *KINDS.get(kind, (*FOR_A_STRATEGY, f"strategy={kind}")), f"run_dir={run}"]
    arguments = ["resume", str(run)] if by_resume and (run / "config.yaml").exists() else first
    (process := PROCESSES.Process(target=_run_quietly, args=[arguments])).start()
    return process


def _outcome(kind: str, run: Path) -> Any:
    """Lets it end. None if it fails."""
    (process := _launch(kind, run)).join()
    if process.exitcode:
        return None
    with (run / "metrics.csv").open(newline="") as stream:
        rows = csv.DictReader(stream)
        metrics = [[value for name, value in row.items() if "seconds" not in name] for row in rows]
    logs = [path.read_bytes() for path in sorted(run.glob("*.csv")) if path.stem != "metrics"]
    champion = es.load_champion(run)
    return (
        metrics,
        logs,
        champion.id,
        champion.reward,
        champion.held_out,
        champion.actions.tobytes(),
    )


def _kill(process: BaseProcess, run: Path, rng: random.Random) -> str | None:
    """Says when, or None if the run ended first."""

    def written() -> set[tuple[str, int]]:
        entries: Any = os.scandir(folder) if (folder := run / "checkpoints").exists() else []
        return {(entry.name, entry.inode()) for entry in entries}

    def wait_for(suffix: str) -> None:
        before = written()
        while process.is_alive() and not any(n.endswith(suffix) for n, _ in written() - before):
            time.sleep(0.0005)

    when = rng.choices(["in the start", "while running", "at a checkpoint write"], [1, 3, 2])[0]
    if when != "in the start":
        wait_for(".npz")
    if when == "at a checkpoint write":
        wait_for(".tmp")
    else:
        process.join(rng.uniform(0, 2 if when == "in the start" else 0.5))
    process.kill()
    process.join()
    return when if process.exitcode == -9 else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="in all")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    PROCESSES.set_forkserver_preload(["evogym_search.cli", "optax", "flax.linen", "scipy.stats"])
    rng, runs, different = random.Random(options.seed), 0, 0
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            expected, kills = _outcome(kind, Path(folder, "alone")), Counter[str]()
            if expected is None:
                sys.exit(f"{kind} fails even when it is left alone.")
            while (left := -(-options.kills // len(options.kinds)) - kills.total()) > 0:
                run = Path(folder, str(runs := runs + 1))
                for _ in range(min(left, KILLS_OF_A_RUN)):
                    process = _launch(kind, run, by_resume=rng.random() < 0.5)
                    if not (when := _kill(process, run, rng)):
                        different += process.exitcode != 0
                        break
                    kills[when] += 1
                different += _outcome(kind, run) != expected
                print(f"{kind}: {dict(kills)}; {different} of {runs} runs differ", flush=True)
    return int(different > 0)


if __name__ == "__main__":
    sys.exit(main())
