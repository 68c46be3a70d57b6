"""Checks the CUDA kernel against EvoGym's traces, measures it, and prints tables to send to us.

It needs a checkout, a C++ compiler, and jax, numpy and optax. The exit status is 1 if the kernel
cannot be used or fails a check. Without a GPU it does the same for an installed CPU kernel.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import bare_checkout  # isort: skip  (it makes the rest importable)

import jax
import jax.numpy as jnp
import numpy as np

import evogym_physics as ep
from evogym_search.controllers import BodyPolicy
from evogym_search.evaluation import evaluate
from evogym_search.genes import sample
from evogym_search.learners import Arena
from evogym_search.learners.ppo import Ppo
from evogym_search.learners.settings import PpoSettings
from oracle.workload import positive
from timing import describe_machine, print_heading, print_row, seconds_of

_PRECISIONS = "fast", "float64"
_CURVE = 256, 1024, 4096, 65536
_TRACES = 3  # of each task
_JAX_STEPS = 5  # the JAX backend is timed over fewer


class Clock:
    """No piece of work is begun once the time is up."""

    def __init__(self, minutes: float) -> None:
        self._end = time.monotonic() + 60 * minutes

    def if_in_time(self, work: Callable[[], str]) -> str:
        if time.monotonic() > self._end:
            return "out of time"
        try:
            return work()
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            return "out of memory"


@cache
def different_bodies(count: int) -> np.ndarray:
    """Valid 5×5 bodies, drawn as `sample_robot` draws them, but all at once."""
    rng, are_valid = np.random.default_rng(0), jax.jit(jax.vmap(ep.jax_is_valid_body))
    bodies = np.zeros((0, 5, 5), np.int32)
    while len(bodies) < count:
        drawn = rng.integers(ep.EMPTY, ep.V_ACT + 1, (4096, 5, 5), np.int32)
        bodies = np.concatenate([bodies, drawn[np.asarray(are_valid(drawn))]])
    return bodies[:count]


@cache
def walk(worlds: int, steps: int, precision: str, backend: str) -> tuple[float, bool, np.ndarray]:
    """Under sinusoids: control steps a second, whether two runs have the same bits, and returns."""
    make = partial(ep.make_batch, "Walker-v0", backend=backend, precision=precision)

    @jax.jit
    def play(batch: Any, phases: jax.Array) -> tuple[jax.Array, ...]:
        def step(state: Any, turn: jax.Array) -> tuple[Any, jax.Array]:
            _, state, rewards, _ = batch.step(state, 1.1 + 0.5 * jnp.sin(0.25 * turn + phases))
            return state, rewards

        state, rewards = jax.lax.scan(step, batch.reset()[1], jnp.arange(steps))
        return state.steps.sum(), rewards.sum(axis=0), state.motion.positions

    with ep.use_precision(precision):
        batch = jax.jit(make)(different_bodies(worlds))  # traced bodies are not checked one by one
        phases = jnp.asarray(np.random.default_rng(1).uniform(0, 2 * np.pi, (worlds, 5, 5)))
        runs: list[Any] = []
        seconds = [
            seconds_of(lambda: runs.append(jax.block_until_ready(play(batch, phases))))
            for _ in range(2)
        ]
    first, second = jax.device_get(runs)
    repeats = all(a.tobytes() == b.tobytes() for a, b in zip(first, second, strict=True))
    return first[0] / min(seconds), repeats, first[1]


def ppo_settings(**changes: Any) -> PpoSettings:
    """The defaults, read without a YAML library."""
    text = (bare_checkout.CHECKOUT / "configs/learner/ppo.yaml").read_text(encoding="utf-8")
    defaults = {
        key: json.loads(word) if re.fullmatch(r"true|false|null|-?\d.*", word) else word
        for key, word in re.findall(r"^([a-z]\w*): (\S+)", text, re.MULTILINE)
    }
    return PpoSettings(**defaults | changes)


def rate_of_ppo(worlds: int, precision: str) -> str:
    """A policy for each body, over the second stretch of a lesson: the first one compiles."""
    settings, task = ppo_settings(precision=precision, log_every=4), ep.get_task("Walker-v0")
    bodies, policy = different_bodies(max(1, worlds // settings.envs)), BodyPolicy(task=task)
    arena = Arena(
        task=task,
        controller=policy,
        action_shape=task.grid,
        robots=len(bodies),
        constants=ep.evogym_physics_constants(),
        backend="native",
        max_sink_depth=None,
        connections=None,
        case_bodies=None,
        test=lambda bodies, params: evaluate(task, bodies, policy, params),
    )
    marks: list[tuple[int, float]] = []

    def goes_on(steps: int, _: float) -> bool:
        marks.append((steps, time.perf_counter()))
        return len(marks) < 2

    rng = np.random.default_rng(2)
    genes = sample(policy.genes(task.grid), rng, len(bodies))
    Ppo(settings, arena).learn(rng, bodies, genes, lambda steps, share: 0, goes_on)
    steps, seconds = np.subtract(marks[1], marks[0])
    return f"{steps / seconds:,.0f}"


def check_parity(task_ids: list[str], clock: Clock) -> str:
    """With the tests' own comparison of positions. Tasks compile side by side."""
    traces, positions, comparison = map(
        import_module, ("reference.traces", "physics.parity.positions", "physics.parity.comparison")
    )

    def check(task_id: str) -> str:
        with ep.use_precision("float64"):
            for trace in traces.plain_traces_of(task_id)[:_TRACES]:
                try:
                    comparison.check_positions(trace, *positions.positions_of(trace, "native"))
                except AssertionError as error:
                    return f"FAILED: {error}"
        return ""

    with ThreadPoolExecutor(min(8, ep.thread_count())) as pool:
        troubles = set(pool.map(lambda name: clock.if_in_time(partial(check, name)), task_ids))
    passed = f"passed: {_TRACES} traces on each of {len(task_ids)} tasks"
    return "; ".join(sorted(troubles - {""})) or passed


def check_fast(worlds: int, steps: int) -> str:
    """Single episodes part, so this is of the median robot, and of the mean."""
    fast, exact = (walk(worlds, steps, precision, "native")[2] for precision in _PRECISIONS)
    errors = fast - exact
    median, bias, noise = np.median(abs(errors)), errors.mean(), errors.std() / np.sqrt(worlds)
    is_faithful = median < 0.05 * exact.std() and abs(bias) < max(4 * noise, 0.01 * exact.std())
    figures = f"median difference {median:.1e}, bias {bias:+.1e} ± {noise:.1e}"
    return f"{'passed' if is_faithful else 'FAILED'}: {figures}, spread {exact.std():.2f}"


def check_repeating(worlds: int, steps: int) -> str:
    repeats = all(walk(worlds, steps, precision, "native")[1] for precision in _PRECISIONS)
    return "passed" if repeats else "FAILED"


def rate_of(worlds: int, steps: int, backend: str, precision: str) -> str:
    return f"{walk(worlds, steps, precision, backend)[0]:,.0f}"


def report(options: argparse.Namespace, clock: Clock) -> bool:
    """Returns whether every check was made and passed."""
    worlds, steps = options.worlds, options.steps
    print(f"{len(jax.local_devices())} × {jax.local_devices()[0].device_kind}; the first is timed.")
    print(describe_machine("native", *_PRECISIONS))
    print_heading("check", "result")
    checks = {
        "two runs are equal to the bit": partial(check_repeating, worlds, steps),
        "fast returns what float64 does": partial(check_fast, worlds, steps),
        "float64 is within 1e-9 of EvoGym": partial(check_parity, options.tasks, clock),
    }
    results = []
    for name, check in checks.items():
        results.append(clock.if_in_time(check))
        print_row(name, results[-1])

    print_heading("control steps a second on Walker-v0", "worlds", *_PRECISIONS)

    def print_rates(name: str, rate: Callable[..., str], worlds: int, *more: Any) -> None:
        rates = (partial(rate, worlds, *more, precision) for precision in _PRECISIONS)
        print_row(name, f"{worlds:,}", *map(clock.if_in_time, rates))

    print_rates("kernel", rate_of, worlds, steps, "native")
    print_rates("JAX backend", rate_of, worlds, min(steps, _JAX_STEPS), "jax")
    print_rates("PPO, on all devices", rate_of_ppo, worlds)
    for count in options.curve:
        print_rates("kernel", rate_of, count, steps, "native")
    return all(result.startswith("passed") for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--worlds", type=positive, default=16384, help="of the checks and the main figure")
    add("--curve", type=positive, nargs="*", default=_CURVE, help="other numbers of worlds")
    add("--steps", type=positive, default=100)
    add("--tasks", nargs="+", default=ep.TASK_IDS, choices=ep.TASK_IDS, metavar="ID")
    add("--minutes", type=positive, default=4, help="after which no more work is begun")
    options = parser.parse_args()
    clock = Clock(options.minutes)
    with tempfile.TemporaryDirectory() as folder:
        try:
            bare_checkout.build_launcher(Path(folder))
            return 0 if report(options, clock) else 1
        except (ep.InputError, OSError, subprocess.CalledProcessError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
