"""Records tests/reference from the official EvoGym. See docs/explanation/parity.md."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from oracle import Job, OracleError, run_jobs, scenarios

FORMAT_VERSION = 1  # tests/reference/traces.py reads it
REFERENCE = Path(__file__).resolve().parents[1] / "tests" / "reference"
POSITION_STEPS = (0, 5, 20, 35)  # and the last
OBSERVATION_UNIT = 2.0**-30  # a hundredth of the tolerance on observations
DRAWS = {"Catcher-v0": 700, "BidirectionalWalker-v0": 2000}


def pack(observations: np.ndarray) -> np.ndarray:
    """The bytes of each step's change in whole units, which compress to under half the size."""
    units = np.rint(observations / OBSERVATION_UNIT).astype("<i8")
    changes = np.diff(units, axis=0, prepend=0)
    folded = (changes << 1) ^ (changes >> 63)  # the sign goes to the lowest bit
    return np.ascontiguousarray(folded[..., None].view(np.uint8).T)


def save(path: Path, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **header})
    np.savez_compressed(path, header=np.bytes_(text), **arrays)


def record_task(task: str, folder: Path) -> None:
    names, jobs = zip(*scenarios.episodes(task), strict=True)
    goals = scenarios.POSED_GOALS if task == "BidirectionalWalker-v0" else None
    body = scenarios.POSED_BODY
    others = [Job(kind="pose", task=task, body=body, goals=goals, poses=scenarios.poses())]
    if task in DRAWS:
        others.append(Job(kind="draw", task=task, body=body, repeats=DRAWS[task]))
    results = run_jobs([*jobs, *others])
    played, (posed, *drawn) = results[: len(jobs)], results[len(jobs) :]

    episodes = []
    arrays = {"posed/rewards": posed["rewards"], "posed/terminated": posed["terminated"]}
    for name, job, result in zip(names, jobs, played, strict=True):
        steps = len(result["rewards"])
        kept = [step for step in POSITION_STEPS if step < steps] + [steps]
        episodes.append(
            {
                "name": name,
                "body": job.body.tolist(),
                "connections": None if job.connections is None else job.connections.tolist(),
                "terminated": bool(result["terminated"]),
                "unstable": bool(result["unstable"]),
                "position_steps": kept,
                **json.loads(str(result["scene"])),
            }
        )
        arrays |= {
            f"{name}/actions": job.actions[:steps],
            f"{name}/rewards": result["rewards"],
            f"{name}/observations": pack(result["observations"]),
            f"{name}/positions": result["positions"][kept],
        }
    header = {
        "evogym_version": str(played[0]["version"]),
        "time_limit": int(played[0]["time_limit"]),
        "observation_unit": OBSERVATION_UNIT,
        "episodes": episodes,
        "posed_goals": goals,
        "draws": json.loads(str(drawn[0]["scenes"])) if drawn else [],
    }
    save(folder / f"{task}.npz", header, arrays)


def record_accessors(folder: Path) -> None:
    jobs, episodes = list(scenarios.readings()), []
    arrays: dict[str, Any] = {}
    for index, (job, result) in enumerate(zip(jobs, run_jobs(jobs), strict=True)):
        values = [result[str(call)] for call in range(len(job.calls))]
        episodes.append(
            {
                "task": job.task,
                "body": job.body.tolist(),
                "connections": None if job.connections is None else job.connections.tolist(),
                "calls": job.calls,
                "kinds": [(value.shape, value.dtype.name) for value in values],
                **json.loads(str(result["scene"])),
            }
        )
        joined = np.concatenate([value.ravel() for value in values])
        arrays |= {f"{index}/actions": job.actions, f"{index}/values": joined}
    save(folder / "accessors.npz", {"episodes": episodes}, arrays)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tasks", nargs="*", metavar="TASK", help="by default all, and the accessors"
    )
    parser.add_argument("--folder", type=Path, default=REFERENCE)
    parser.add_argument("--accessors", action="store_true", help="those, and only the named tasks")
    options = parser.parse_args()
    try:
        tasks = [ep.get_task(task).id for task in options.tasks]
        is_everything = not tasks and not options.accessors
        options.folder.mkdir(parents=True, exist_ok=True)
        poses = {"poses": scenarios.poses(), "body": scenarios.POSED_BODY}
        save(options.folder / "poses.npz", {}, poses)
        if is_everything or options.accessors:
            record_accessors(options.folder)
        for task in ep.TASK_IDS if is_everything else tasks:
            record_task(task, options.folder)
            print(task, flush=True)
    except (ep.InputError, OracleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    size = sum(path.stat().st_size for path in options.folder.glob("*.npz"))
    print(f"{options.folder} holds {size / 1e6:.2f} MB of traces.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
