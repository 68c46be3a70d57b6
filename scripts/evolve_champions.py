"""Runs each task's recipe once, has EvoGym score the champion, and writes results/benchmark.

The same command goes on where it was stopped. It needs the `sweep` extra, and gives each run one
core. To run some tasks afresh, name them, and give another --runs folder and --replace.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

import evogym_physics as ep
import evogym_search as es
from champion_table import BENCHMARK, EVOGYM_FILE, write_page
from evogym_search.config.composing import quoted
from evogym_search.controllers import SENSING, built_in
from evogym_search.files.summary import is_finished, read_summary
from oracle import OracleError, Result, run_jobs
from oracle.champions import read_champion
from oracle.interpreter import evogym_python
from oracle.live import run_live

EVOGYM_VERSION = 1
_KEPT = "config.yaml", "metrics.csv", "summary.json", "champion.gif", "champion.npz"
_DRAWS = 8  # of a random task, by EvoGym's own generator

# Tasks that stop before the five minutes of experiment=benchmark, to shorten the whole.
_SHORTER = {
    1.5: (
        *("DownStepper-v0", "Jumper-v0", "Balancer-v0", "AreaMinimizer-v0"),
        *("HeightMaximizer-v0", "Lifter-v0"),
    ),
    3.0: (
        *("BridgeWalker-v0", "ObstacleTraverser-v1", "Climber-v2", "BidirectionalWalker-v0"),
        *("Balancer-v1", "AreaMaximizer-v0", "Carrier-v0", "Pusher-v0"),
        *("Pusher-v1", "Catcher-v0"),
    ),
}


def sweeps(tasks: list[str], minutes: float | None) -> dict[float, list[str]]:
    """The tasks of each budget."""
    shorter = {task: budget for budget, group in _SHORTER.items() for task in group}
    groups = defaultdict(list)
    for task in tasks:
        groups[minutes or shorter.get(task, 5.0)].append(task)
    return dict(sorted(groups.items()))


def run_sweep(tasks: list[str], minutes: float, folder: Path, settings: list[str]) -> int:
    words = [
        *("experiment=benchmark", f"task={','.join(tasks)}", f"max_minutes={minutes}", *settings),
        *("hydra/launcher=joblib", f"hydra.launcher.n_jobs={ep.thread_count()}"),
        *("hydra.launcher.batch_size=1", "hydra.sweep.subdir=${task.id}"),
        f"run_dir={quoted(str(folder))}",
    ]
    return subprocess.run([sys.executable, "-m", "evogym_search", "-m", *words]).returncode


def _outcome(result: Result) -> dict[str, Any]:
    return {"reward": float(result["rewards"].sum()), "steps": len(result["rewards"])}


def evogym_scores(path: Path) -> dict[str, Any]:
    """`replay` is of the stored actions. `live` and `draws` are of the controller itself."""
    champion, job = es.load_champion(path), read_champion(path).job
    task = ep.get_task(champion.task)
    (replay,) = run_jobs([job])
    scores = {"format_version": EVOGYM_VERSION, "replay": _outcome(replay)}
    ran_out = champion.steps < champion.max_steps and not replay["terminated"]
    is_random = len(task.worlds) > 1 or task.memory is not None
    if is_random or ran_out or built_in(champion.controller["_target_"]) in SENSING:
        draws = [replace(job, places={}, goals=None, seed=n) for n in range(_DRAWS * is_random)]
        live, *drawn = map(_outcome, run_live(champion, [job, *draws]))
        scores |= {"live": live, "draws": drawn}
    return scores


def collect(run: Path, target: Path, may_replace: bool) -> None:
    summary, champion = read_summary(run), run / "champion.npz"
    if not (is_finished(summary) and champion.exists()):
        return
    if (target / EVOGYM_FILE).exists():
        if summary == read_summary(target):
            return
        if not may_replace:
            print(f"{target} keeps its result. For that of {run}, add --replace.", file=sys.stderr)
            return
    scores = evogym_scores(champion)
    target.mkdir(parents=True, exist_ok=True)
    (target / EVOGYM_FILE).unlink(missing_ok=True)  # written last, it marks a whole result
    for name in _KEPT:
        shutil.copyfile(run / name, target / name)
    config = yaml.safe_load((run / "config.yaml").read_text()) | {"run_dir": None}
    (target / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    (target / EVOGYM_FILE).write_text(json.dumps(scores, indent=2) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", nargs="+", default=list(ep.TASK_IDS), help="ids; by default all")
    add("--minutes", type=float, help="for each task, in place of its own 1.5, 3 or 5")
    add("--set", nargs="+", default=[], metavar="KEY=VALUE", help="more settings for every run")
    add("--runs", type=Path, default=Path("results/runs/champions"), help="for the sweeps")
    add("--output", type=Path, default=BENCHMARK)
    add("--replace", action="store_true", help="the results that are already in the output")
    options = parser.parse_args()
    try:
        tasks = [ep.get_task(task).id for task in dict.fromkeys(options.task)]
        evogym_python()  # so that a missing EvoGym shows now, and not in an hour
        for minutes, group in sweeps(tasks, options.minutes).items():
            folder = options.runs / f"{minutes:g}_minutes"
            status = run_sweep(group, minutes, folder, options.set)
            for task in group:
                collect(folder / task, options.output / task, options.replace)
            print(write_page(options.output))
            if status != 0:
                return status
    except (ep.InputError, OracleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. The same command goes on.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
