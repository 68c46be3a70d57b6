"""Our side of the exchange: jobs go to worker.py as files, and results come back as files."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oracle.interpreter import OracleError, evogym_python, last_line

WORKER = Path(__file__).with_name("worker.py")

Result = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Job:
    """One robot in one scene. The function of worker.py that `kind` names says what comes back."""

    kind: str = "play"  # or "read", "pose", "draw", "time"
    task: str | None = None  # one of EvoGym's ids; None to simulate `world` without a task
    world: str | None = None  # world JSON, without the robot
    item: str | None = None  # of `world`: the object that a controller senses as the item
    body: np.ndarray
    connections: np.ndarray | None = None
    spawn: tuple[int, int] | None = None  # by default the task's
    shift: tuple[float, float] | None = None  # of the robot after the reset, in world units
    places: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # of other objects
    goals: Sequence[int] | None = None  # BidirectionalWalker-v0's, in cells; by default drawn
    seed: int = 0  # for the random tasks
    actions: np.ndarray | None = None  # (steps, actuators); None to "play" those of a pipe
    poses: np.ndarray | None = None  # (steps, 5): robot x, y and angle, item x and y
    calls: Sequence[Sequence[Any]] = ()  # to "read": each a method's name and its arguments
    repeats: int = 1


def write_job(job: Job, path: Path) -> None:
    arrays: dict[str, Any] = {k: v for k, v in vars(job).items() if isinstance(v, np.ndarray)}
    others = {name: value for name, value in vars(job).items() if name not in arrays}
    np.savez(path, others=json.dumps(others), **arrays)


def check_worker(code: int, output: str) -> None:
    """EvoGym's C++ only prints its errors, and goes on without the object at fault."""
    for line in output.splitlines():
        if line.startswith("Error"):
            raise OracleError(f"EvoGym said: {line}")
    if code < 0:
        raise OracleError(f"EvoGym crashed with signal {-code}.")
    if code > 0:
        raise OracleError(f"EvoGym failed in {evogym_python()}: {last_line(output)}")


def run_jobs(jobs: Sequence[Job]) -> list[Result]:
    """Runs the jobs one after another in one EvoGym process."""
    python = evogym_python()
    with tempfile.TemporaryDirectory(prefix="evogym-") as name:
        folder = Path(name)
        for index, job in enumerate(jobs):
            write_job(job, folder / f"job-{index}.npz")
        # -I keeps our modules and PYTHONPATH out of EvoGym's sight.
        command = [python, "-I", str(WORKER), name, str(len(jobs))]
        done = subprocess.run(command, capture_output=True, text=True)
        check_worker(done.returncode, done.stdout + done.stderr)
        results = []
        for index in range(len(jobs)):
            try:
                with np.load(folder / f"result-{index}.npz") as result:
                    results.append(dict(result))
            except FileNotFoundError:
                raise OracleError(f"{python} ran no job. Is it a Python?") from None
        return results


def run_side_by_side(shares: Sequence[Sequence[Job]]) -> list[list[Result]]:
    """Gives each share of jobs its own process, all at once."""
    evogym_python()  # so that only one thread installs it
    with ThreadPoolExecutor(len(shares)) as pool:
        return list(pool.map(run_jobs, shares))
