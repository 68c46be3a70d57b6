"""Runs each task's recipe once, has EvoGym score the champion, and writes results/benchmark.

The same command goes on where it was stopped. It needs the `sweep` extra, and gives each run one
core. To run some tasks afresh, name them, and give another --runs folder and --replace.
"""

import argparse
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import yaml

import evogym_physics as ep
from champion_table import SCORES_FILE, write_page
from evogym_search.config.composing import quoted
from evogym_search.files.summary import is_finished, read_summary
from oracle import OracleError
from oracle.interpreter import evogym_python
from score_champion import BENCHMARK, score

_KEPT = "metrics.csv", "champion.gif", "champion.npz", "summary.json"
_SEED = 9  # no recipe or budget was chosen by a run with it

# Any other task has two minutes. They are fixed before the runs, by what tuning needed.
_LONGER = {
    4.0: (
        *("BridgeWalker-v0", "DownStepper-v0", "ObstacleTraverser-v1", "Traverser-v0"),
        *("Climber-v1", "Climber-v2", "Flipper-v0", "Balancer-v1", "WingspanMazimizer-v0"),
        *("Carrier-v0", "Carrier-v1", "Thrower-v0", "Catcher-v0", "BidirectionalWalker-v0"),
    ),
    9.0: (
        *("UpStepper-v0", "ObstacleTraverser-v0", "Hurdler-v0", "PlatformJumper-v0"),
        *("GapJumper-v0", "CaveCrawler-v0", "Pusher-v1", "Lifter-v0"),
        *("BeamToppler-v0", "BeamSlider-v0"),
    ),
}


def sweeps(tasks: list[str], minutes: float | None) -> dict[float, list[str]]:
    """The tasks of each budget."""
    longer = {task: budget for budget, group in _LONGER.items() for task in group}
    groups = defaultdict(list)
    for task in tasks:
        groups[minutes or longer.get(task, 2.0)].append(task)
    return dict(sorted(groups.items()))


def run_sweep(tasks: Sequence[str], job_name: str, folder: Path, settings: list[str]) -> int:
    """A job for each core."""
    words = [
        *(f"task={','.join(tasks)}", *settings),
        *("hydra/launcher=joblib", f"hydra.launcher.n_jobs={ep.thread_count()}"),
        *("hydra.launcher.batch_size=1", f"hydra.sweep.subdir={job_name}"),
        f"run_dir={quoted(str(folder))}",
    ]
    return subprocess.run([sys.executable, "-m", "evogym_search", "-m", *words]).returncode


def _copy(run: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in "summary.json", SCORES_FILE:  # written last, they mark a whole copy and its scores
        (target / name).unlink(missing_ok=True)
    config = yaml.safe_load((run / "config.yaml").read_bytes()) | {"run_dir": None}
    (target / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
    for name in _KEPT:
        shutil.copyfile(run / name, target / name)


def collect(run: Path, target: Path, may_replace: bool) -> None:
    summary = read_summary(run)
    if not (is_finished(summary) and (run / "champion.npz").exists()):
        return
    if summary != (kept := read_summary(target)):
        if kept and not may_replace:
            print(f"{target} keeps its result. For that of {run}, add --replace.", file=sys.stderr)
        else:
            _copy(run, target)
    if not (target / SCORES_FILE).exists():
        scores = score(target / "champion.npz")
        with ep.storage.replacing(target / SCORES_FILE) as stream:
            stream.write(scores.as_json().encode())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", nargs="+", default=list(ep.TASK_IDS), help="ids; by default all")
    add("--minutes", type=float, help="for each task, in place of its own 2, 4 or 9")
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
            settings = ["experiment=benchmark", f"max_minutes={minutes}", f"seed={_SEED}"]
            status = run_sweep(group, "${task.id}", folder, settings + options.set)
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
