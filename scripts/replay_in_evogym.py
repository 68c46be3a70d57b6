"""Replays champions' stored actions in the official EvoGym, and prints both simulators' results.

It exits with 1 if they disagree, and with 2 if a replay fails.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search import load_champion
from oracle import OracleError, Result, run_jobs
from oracle.champions import Champion, read_champion
from oracle.live import run_live

# EvoGym says that an episode terminated, but not why. A finish adds at least 1 to the last reward
# and a failure at most 0, beside which a single step's own reward is small.
_FINISHING_REWARD = 0.5


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def _disagreement(champion: Champion, row: dict[str, Any], tolerance: float) -> str | None:
    """Rounding grows in an episode, so a gap is judged by the size of what it is a gap in."""
    if champion.job.task is None:
        if row["evogym_steps"] < champion.steps:
            return "EvoGym's episode ended early"
        assert champion.final_centre is not None
        start = np.multiply(champion.job.spawn or 0, ep.constants.CELL_SIZE)
        what, size = "final centres", math.dist(champion.final_centre, start)
        gap = row["final_centre_distance"]
    elif champion.finished != row["evogym_finished"]:
        return "only one of them reached the goal"
    else:
        what, size = "rewards", abs(champion.reward)
        gap = None if row["evogym_reward"] is None else abs(champion.reward - row["evogym_reward"])
    allowed = tolerance * max(1, size)
    agrees = gap is not None and gap <= allowed
    return None if agrees else f"the {what} differ by over {allowed:.2g}"


def compare(path: Path, champion: Champion, result: Result, tolerance: float) -> dict[str, Any]:
    has_task, terminated = champion.job.task is not None, bool(result["terminated"])
    finished = terminated and bool(result["rewards"][-1] > _FINISHING_REWARD)
    steps, centre = len(result["rewards"]), champion.final_centre
    notes = []
    if not has_task:
        notes.append("EvoGym has no such task, so only the physics was replayed, with no reward.")
    elif champion.job.spawn != ep.get_task(champion.task).spawn:
        notes.append(f"The spawn {champion.job.spawn} is not the task's own.")
    if has_task and steps > result["time_limit"]:
        notes.append(f"This ran past EvoGym's time limit of {result['time_limit']} steps.")
    if champion.changed_constants:
        changed = ", ".join(champion.changed_constants)
        notes.append(f"These constants are not EvoGym's, so expect a difference: {changed}.")
    row = {
        "champion": str(path),
        "task": champion.task,
        "reward": _number(champion.reward),
        "steps": champion.steps,
        "finished": champion.finished,
        "evogym_reward": _number(result["rewards"].sum()),
        "evogym_steps": steps,
        "evogym_terminated": terminated,
        "evogym_finished": finished if has_task else None,
        "evogym_unstable": bool(result["unstable"]),
        "final_centre_distance": (
            None if centre is None else _number(float(np.hypot(*centre - result["final_centre"])))
        ),
        "notes": notes,
    }
    return row | {"disagreement": _disagreement(champion, row, tolerance)}


def describe(row: dict[str, Any]) -> str:
    def outcome(reward: float | None, steps: int, ending: str) -> str:
        return ("" if reward is None else f"reward {reward:.9f}, ") + f"{steps} steps, {ending}"

    if row["evogym_finished"]:
        ending = "terminated at the goal"
    elif row["evogym_unstable"]:
        ending = "terminated as unstable"
    else:
        ending = "terminated, not at the goal" if row["evogym_terminated"] else "did not terminate"
    our_ending = "reached the goal" if row["finished"] else "reached no goal"
    lines = [
        f"ours:   {outcome(row['reward'], row['steps'], our_ending)}",
        f"EvoGym: {outcome(row['evogym_reward'], row['evogym_steps'], ending)}",
    ]
    if None not in (row["reward"], row["evogym_reward"]):
        lines.append(f"The rewards differ by {abs(row['reward'] - row['evogym_reward']):.2g}.")
    if row["final_centre_distance"] is not None:
        lines.append(f"The robot's final centres are {row['final_centre_distance']:.2g} apart.")
    verdict = f"They DISAGREE: {row['disagreement']}." if row["disagreement"] else "They agree."
    return "\n  ".join([f"{row['champion']} ({row['task']})", *lines, *row["notes"], verdict])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CHAMPION.npz|RUN_FOLDER")
    parser.add_argument("--json", action="store_true", help="print a list, an object a champion")
    parser.add_argument(
        "--live", action="store_true", help="run the controller on EvoGym's state, step by step"
    )
    parser.add_argument(
        "--trust-code", action="store_true", help="with --live, run the Python that it names"
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.01,
        help="the share of the reward, or of the way travelled, by which they may differ",
    )
    options = parser.parse_args()
    try:
        paths = [path / "champion.npz" if path.is_dir() else path for path in options.paths]
        champions = [read_champion(path) for path in paths]
        jobs = [champion.job for champion in champions]
        if options.live:
            pairs = zip(map(load_champion, paths), jobs, strict=True)
            results = [run_live(champion, [job], options.trust_code)[0] for champion, job in pairs]
        else:
            results = run_jobs(jobs)
    except (ep.InputError, OracleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    rows = [
        compare(*each, options.tolerance) for each in zip(paths, champions, results, strict=True)
    ]
    print(json.dumps(rows, indent=2) if options.json else "\n".join(map(describe, rows)))
    return int(any(row["disagreement"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
