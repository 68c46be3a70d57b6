"""Compares the returns of random robots in a float32 precision and in float64.

Single episodes part, since the physics is chaotic. So the yardstick is what a nudge does to float64
itself: noise of 1e-6 on every action. That never reaches an object that the robot has not touched,
so where the ratio is above 3 there is a second one: gravity changed by a millionth as well.
"""

import argparse
import statistics
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.engine.native import running_team
from oracle.workload import positive, random_workload
from timing import print_heading, print_row

_NUDGE = 1e-6
_ROBOTS_A_DRAW = 8  # of a task with several worlds
_FAR = "Walker-v0, from x = 9"  # the end of the longest course


def returns(task: ep.Task, bodies: np.ndarray, actions: np.ndarray, **options: Any) -> np.ndarray:
    """(draws, robots in each). Robots that share a draw share the luck of its loose objects."""
    if len(task.worlds) == 1:
        return ep.evaluate_actions(task, bodies, actions, **options).reward[:, None].astype(float)
    draws = np.arange(len(bodies) - len(bodies) % _ROBOTS_A_DRAW).reshape(-1, _ROBOTS_A_DRAW)
    results = (
        ep.evaluate_actions(task, bodies[some], actions[some], key=key, **options)
        for key, some in enumerate(draws)
    )
    return np.array([result.reward for result in results], float)


def kernel_under_test(options: argparse.Namespace) -> AbstractContextManager[None]:
    return running_team() if options.team else nullcontext()


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    ranks = [np.argsort(np.argsort(x, axis=None)).tolist() for x in (first, second)]
    return statistics.correlation(*ranks)


def ratios(errors: np.ndarray, yardstick: np.ndarray) -> list[float]:
    return [float(middle(abs(errors)) / middle(abs(yardstick))) for middle in (np.mean, np.median)]


def compare(name: str, task: ep.Task, options: argparse.Namespace) -> None:
    bodies, actions = random_workload(task, options.bodies, min(options.steps, task.max_steps))
    nudged = actions + np.random.default_rng(1).normal(0, _NUDGE, actions.shape)

    def run(actions: np.ndarray, precision: str = "float64", **more: Any) -> np.ndarray:
        return returns(task, bodies, actions, backend=options.backend, precision=precision, **more)

    exact, after_nudge = run(actions), run(nudged)
    with kernel_under_test(options):
        rough = run(actions, options.precision)
    errors = rough - exact
    against_nudge, against_gravity = ratios(errors, after_nudge - exact), []
    if max(against_nudge) > 3:
        constants = ep.evogym_physics_constants()
        heavier = constants._replace(gravity=constants.gravity * (1 + _NUDGE))
        against_gravity = ratios(errors, run(nudged, constants=heavier) - exact)
    standard_error = errors.mean(axis=1).std(ddof=1) / np.sqrt(len(errors))
    print_row(
        name,
        f"{exact.std():.2f}",
        f"{errors.mean():+.4f} ± {standard_error:.4f}",
        f"{abs(errors).mean():.4f}",
        *(" / ".join(f"{x:.1f}" for x in pair) for pair in (against_nudge, against_gravity)),
        " / ".join(f"{rank_correlation(exact, x):.3f}" for x in (rough, after_nudge)),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", nargs="+", default=["Walker-v0"], help="ids of tasks, `all`, or `far`")
    add("--bodies", type=positive, default=256)
    add("--steps", type=positive, default=300)
    add("--precision", choices=("fast", "float32"), default="fast")
    add("--backend", choices=("auto", "native", "jax"), default="auto")
    add("--team", action="store_true", help="run that precision on the CUDA kernel's source")
    options = parser.parse_args()
    if options.bodies < 2 * _ROBOTS_A_DRAW:
        parser.error(f"give at least {2 * _ROBOTS_A_DRAW} bodies")
    try:
        far = replace(ep.get_task("Walker-v0"), spawn=(90, 1))
        names = [*ep.TASK_IDS, "far"] if "all" in options.task else options.task
        tasks = [(_FAR, far) if name == "far" else (name, ep.get_task(name)) for name in names]
        with kernel_under_test(options):
            reason = ep.choose_backend(options.backend, precision=options.precision).reason
        print(
            f"{options.bodies} bodies, up to {options.steps} steps, {options.precision}: {reason}"
        )
        print_heading(
            "task",
            "spread of returns",
            "bias ± standard error",
            "mean difference",
            "against the nudge, mean / median",
            "with gravity's",
            "rank correlation / the nudge's",
        )
        for name, task in tasks:
            compare(name, task, options)
            jax.clear_caches()
    except ep.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
