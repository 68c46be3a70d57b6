"""Held-out scores of searches in fast precision and in float64, at equal minutes on one thread."""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import evogym_physics as ep
import evogym_search as es

TASKS = "Walker-v0", "BridgeWalker-v0", "UpStepper-v0", "Carrier-v0"
PRECISIONS = "float64", "fast"


def _summary(task: str, precision: str, **settings: float) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        run = es.search(task=task, precision=precision, run_dir=folder, pictures=False, **settings)
    return run.summary


def _rows(minutes: float, seeds: list[int], task: str) -> str:
    """The precisions take turns, after a run of each that compiles."""
    for precision in PRECISIONS:
        _summary(task, precision, generations=2, population=2)
    runs = [[_summary(task, p, max_minutes=minutes, seed=s) for p in PRECISIONS] for s in seeds]
    rows = []
    for precision, summaries in zip(PRECISIONS, zip(*runs, strict=True), strict=True):
        champions = [summary["champion"] for summary in summaries]
        held_out = [champion["held_out"]["mean"] for champion in champions]
        gaps = [summary["precision_gap"] for summary in summaries]
        cells = (
            f"{np.mean([summary['env_steps'] for summary in summaries]) / 1e6:.2f}",
            f"**{np.mean(held_out):.2f}** ({', '.join(f'{score:.2f}' for score in held_out)})",
            f"{np.mean([champion['reward'] for champion in champions]):.2f}",
            ", ".join(f"{gap:+.2f}" for gap in gaps if gap is not None),
        )
        rows.append(f"| {task} | {precision} | {' | '.join(cells)} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0.5, help="for each search")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    options, cores = parser.parse_args(), ep.thread_count()
    ep.limit_threads(1)
    print("| task | precision | million steps | held-out mean (each seed) | reward | gaps |")
    print("|---|---|--:|---|--:|---|")
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        for rows in pool.map(partial(_rows, options.minutes, options.seeds), options.tasks):
            print(rows, flush=True)


if __name__ == "__main__":
    main()
