"""Times the official EvoGym and our simulator on the same random bodies and actions.

EvoGym gets one process for each core, and only its stepping is timed. Ours is timed as a whole
call of `evaluate_actions`, building the bodies included. With --gymnasium each side steps one robot
at a time, in one process. Rates are in control steps per second.

With --summary it times all 32 tasks and the headline loads, in about eight minutes on 2 cores.
"""

import argparse
import sys
import time
from typing import Any, NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from oracle import Job, OracleError, run_side_by_side
from oracle.interpreter import evogym_python
from oracle.workload import positive, random_workload, sinusoids
from timing import (
    Timing,
    describe_machine,
    print_heading,
    print_row,
    time_population,
    usable_cores,
)

CORES = len(usable_cores())

# The sizes that options leave open: one task in about a minute, or all in about six.
_DEFAULTS: dict[str, dict[str, int | None]] = {
    "one task": {"bodies": 256, "steps": None, "evogym_bodies": 8 * CORES, "repeats": 3},
    "all tasks": {"bodies": 256, "steps": 100, "evogym_bodies": 2 * CORES, "repeats": 2},
    "jax": {"bodies": 64, "steps": 100, "evogym_bodies": 4 * CORES, "repeats": 2},
    "gymnasium": {"bodies": 4, "steps": None, "evogym_bodies": 4, "repeats": 3},
}


# For --summary, in full episodes: a name, a task, how many bodies, and episodes of each.
_HEADLINE_LOADS = (
    ("Walker-v0, 256 different bodies", "Walker-v0", 256, 1),
    ("Walker-v0, 16 episodes of each of 32 bodies", "Walker-v0", 32, 16),
    ("BridgeWalker-v0, 128 different bodies", "BridgeWalker-v0", 128, 1),
)


class Comparison(NamedTuple):
    name: str
    rates: list[float]  # for each precision
    evogym_rate: float | None
    compile_seconds: float  # in the first precision

    def print(self) -> None:
        theirs = self.evogym_rate
        print_row(
            self.name,
            *(f"{rate:,.0f}" for rate in self.rates),
            f"{theirs:,.0f}" if theirs else "-",
            *(f"{rate / theirs:.1f}" if theirs else "-" for rate in self.rates),
            f"{self.compile_seconds:.1f}",
        )


def actuator_actions(body: np.ndarray, cell_actions: np.ndarray) -> np.ndarray:
    return cell_actions[:, np.isin(body, (ep.H_ACT, ep.V_ACT))]


def evogym_rate(
    task: ep.Task, bodies: np.ndarray, actions: np.ndarray, repeats: int, processes: int
) -> float:
    """The sum of the processes' rates, each from the best time of each of its episodes."""
    jobs = [
        Job(kind="time", task=task.id, body=b, actions=actuator_actions(b, a), repeats=repeats)
        for b, a in zip(bodies, actions, strict=True)
    ]
    shares = run_side_by_side([jobs[first::processes] for first in range(processes)])
    return sum(
        sum(result["steps"][0] for result in share) / sum(min(r["seconds"]) for r in share)
        for share in shares
    )


def time_gymnasium(
    task: ep.Task, bodies: np.ndarray, actions: np.ndarray, repeats: int, **options: str
) -> Timing:
    """As EvoGym is timed: the best of each body's episodes, building and resetting apart."""
    from evogym_physics import gym  # gymnasium is optional

    def play(env: Any, episode: np.ndarray) -> tuple[float, int]:
        env.reset(seed=0)
        began, steps = time.perf_counter(), 0
        for action in episode:
            steps += 1
            if env.step(action)[2]:
                break
        return time.perf_counter() - began, steps

    warm_ups, bests = [], []
    for body, cell_actions in zip(bodies, actions, strict=True):
        episode = actuator_actions(body, cell_actions)
        began = time.perf_counter()
        env = gym.make(task, body=body, **options)
        play(env, episode[:1])
        warm_ups.append(time.perf_counter() - began)
        bests.append(min(play(env, episode) for _ in range(repeats)))
    seconds, steps = np.sum(bests, axis=0)
    return Timing(steps / seconds, warm_ups[0])


def compare(name: str, task: ep.Task, options: argparse.Namespace) -> Comparison:
    steps = min(options.steps or task.max_steps, task.max_steps)
    bodies, actions = random_workload(task, options.bodies, steps)
    rng, more = np.random.default_rng(1), options.bodies * (options.episodes - 1)
    episodes = (
        np.tile(bodies, (options.episodes, 1, 1)),
        np.array([*actions, *(sinusoids(task.grid, steps, rng) for _ in range(more))]),
    )
    time_ours = time_gymnasium if options.gymnasium else time_population
    ours = [
        time_ours(task, *episodes, options.repeats, backend=options.backend, precision=precision)
        for precision in options.precision
    ]
    some, theirs = slice(options.evogym_bodies), None
    if not options.no_evogym:
        theirs = evogym_rate(task, bodies[some], actions[some], options.repeats, options.processes)
    return Comparison(name, [timing.rate for timing in ours], theirs, ours[0].compile_seconds)


def geometric_mean(name: str, rows: list[Comparison]) -> Comparison:
    def mean(values: list) -> Any:
        return None if None in values else np.exp(np.mean(np.log(values), axis=0)).tolist()

    return Comparison(name, *map(mean, map(list, list(zip(*rows, strict=True))[1:])))


def print_titles(first: str, options: argparse.Namespace) -> None:
    rates = [f"{name}, steps/s" for name in (*options.precision, "EvoGym")]
    ratios = [f"{name}, times EvoGym" for name in options.precision]
    print_heading(first, *rates, *ratios, "compiling, s")


def report(tasks: list[ep.Task], options: argparse.Namespace) -> list[Comparison]:
    print_titles("task", options)
    rows = []
    for task in tasks:
        rows.append(compare(task.id, task, options))
        rows[-1].print()
        jax.clear_caches()
    if len(rows) > 1:
        geometric_mean("**geometric mean**", rows).print()
    return rows


def summarise(rows: list[Comparison], options: argparse.Namespace) -> None:
    evogym_bodies = 4 * CORES
    print(f"\nThe first three in full episodes, of which EvoGym runs {evogym_bodies}")
    print_titles("load", options)
    for name, task, bodies, episodes in _HEADLINE_LOADS:
        sizes = {"bodies": bodies, "episodes": episodes, "evogym_bodies": evogym_bodies}
        load = argparse.Namespace(**vars(options) | sizes | {"steps": None})
        compare(name, ep.get_task(task), load).print()
        jax.clear_caches()
    geometric_mean(f"geometric mean of the {len(rows)} tasks", rows).print()
    slowest = min(rows, key=lambda row: row.rates[0] / (row.evogym_rate or 1))
    slowest._replace(name=f"the least gain, on {slowest.name}").print()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", nargs="+", default=["Walker-v0"], help="ids of tasks, or `all`")
    add("--summary", action="store_true", help="all tasks, and then the headline loads")
    add("--gymnasium", action="store_true", help="one robot at a time, stepped from Python")
    add("--bodies", type=positive, help="256; 64 for JAX, 4 for gymnasium")
    add("--episodes", type=positive, default=1, help="of each body, under other actions")
    add("--steps", type=positive, help="the task's time limit; 100 for all tasks and for JAX")
    add("--evogym-bodies", type=positive, help="EvoGym runs only the first so many")
    add("--repeats", type=positive, help="the best counts: of 3, or of 2 for all tasks and for JAX")
    add("--backend", choices=("native", "jax"), default="native")
    add(
        "--precision",
        nargs="+",
        choices=("fast", "float64", "float32"),
        help="fast and float64; only float64 for JAX and gymnasium",
    )
    add("--no-evogym", action="store_true", help="time only our simulator")
    options = parser.parse_args()
    options.task = ["all"] if options.summary else options.task
    if options.gymnasium:
        case = "gymnasium"
    elif options.backend == "jax":
        case = "jax"
    else:
        case = "all tasks" if "all" in options.task else "one task"
    for name, value in _DEFAULTS[case].items():
        setattr(options, name, getattr(options, name) or value)
    if options.precision is None:
        options.precision = ["float64"] if case in ("jax", "gymnasium") else ["fast", "float64"]
    options.evogym_bodies = min(options.evogym_bodies, options.bodies)
    options.processes = 1 if options.gymnasium else CORES
    if not options.no_evogym and options.evogym_bodies < options.processes:
        parser.error(f"EvoGym needs at least {CORES} bodies to use every core")
    return options


def main() -> int:
    options = parse_options()
    try:
        tasks = [
            ep.get_task(name) for name in (ep.TASK_IDS if "all" in options.task else options.task)
        ]
        if not options.no_evogym:
            evogym_python()  # so that a missing EvoGym shows before our timing, not after it
        print(describe_machine(options.backend, *options.precision))
        how = ", one at a time through gymnasium" if options.gymnasium else ""
        length = f"up to {options.steps} steps" if options.steps else "full episodes"
        print(f"{options.bodies} bodies{how}, {length}, best of {options.repeats}")
        if not options.no_evogym:
            print(
                f"EvoGym: the first {options.evogym_bodies} bodies, {options.processes} at a time"
            )
        rows = report(tasks, options)
        if options.summary:
            summarise(rows, options)
    except (ep.InputError, OracleError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
