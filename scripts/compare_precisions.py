"""Compares the returns of random bodies in float32 and float64.

Single episodes part, since the physics is chaotic. What should agree is the distribution.
"""

import argparse
import sys

import numpy as np

import evogym_physics as ep
from oracle.workload import positive, random_workload

_KS_AT_5_PERCENT = 1.36


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> float:
    values = np.union1d(first, second)
    below = [np.searchsorted(np.sort(x), values, side="right") / len(x) for x in (first, second)]
    return float(abs(below[0] - below[1]).max())


def compare(task: ep.Task, count: int, steps: int, backend: str) -> None:
    bodies, actions = random_workload(task, count, steps)
    results = {}
    for precision in "float32", "float64":
        results[precision] = ep.evaluate_actions(
            task, bodies, actions, backend=backend, precision=precision
        )
    is_scored = np.all([np.isfinite(result.reward) for result in results.values()], axis=0)
    if is_scored.sum() < 2:
        raise ep.InputError("fewer than 2 bodies have a return in both precisions. Give more.")
    print(f"{task.id}, {count} bodies, up to {steps} steps, {backend} backend")
    if not is_scored.all():
        print(f"Left out: {np.sum(~is_scored)} bodies with no return in one precision or both.")
    single, double = (result.reward[is_scored].astype(float) for result in results.values())
    for (precision, result), returns in zip(results.items(), (single, double), strict=True):
        print(
            f"{precision}: mean {returns.mean():.4f}, standard deviation {returns.std(ddof=1):.4f},"
            f" from {returns.min():.4f} to {returns.max():.4f},"
            f" {np.sum(result.status == ep.Status.UNSTABLE)} unstable"
        )
    difference = single - double
    print(
        f"float32 - float64: mean {difference.mean():+.2g},"
        f" standard error {difference.std(ddof=1) / np.sqrt(len(difference)):.2g},"
        f" median size {np.median(abs(difference)):.2g}"
    )
    print(
        f"Kolmogorov-Smirnov distance: {kolmogorov_smirnov(single, double):.3f} (unrelated samples"
        f" of one distribution stay under {_KS_AT_5_PERCENT * np.sqrt(2 / len(single)):.3f}"
        " 19 times in 20)"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="Walker-v0")
    parser.add_argument("--bodies", type=positive, default=200)
    parser.add_argument("--steps", type=positive, help="by default the task's time limit")
    parser.add_argument("--backend", choices=("auto", "native", "jax"), default="auto")
    options = parser.parse_args()
    try:
        task = ep.get_task(options.task)
        steps = min(options.steps or task.max_steps, task.max_steps)
        compare(task, options.bodies, steps, ep.choose_backend(options.backend).name)
    except ep.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
