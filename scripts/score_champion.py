"""Scores champions as results/benchmark does: from held-out starts, here and in EvoGym.

It exits with 1 if EvoGym does not confirm a score or a robot sinks, and with 2 if it cannot score.
"""

import argparse
import csv
import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import evogym_physics as ep
import evogym_search as es
from evogym_search.config.composing import compose
from evogym_search.evaluation import jittered_cases
from oracle import Job, OracleError
from oracle.champions import read_champion
from oracle.live import run_live

BENCHMARK = Path(__file__).resolve().parents[1] / "results" / "benchmark"
SCORES_VERSION = 1
_SEED = 20270101  # of the starts. No run or recipe has seen them
_STARTS, _STARTS_IN_EVOGYM = 64, 8
_ERRORS_ALLOWED, _SHARE_ALLOWED = 3, 0.02  # between the two simulators' means


class Scores(NamedTuple):
    task: str
    mean: float  # over the held-out starts
    std: float
    starts: int
    refused: int
    standard: float
    sink_depth: float  # in the standard episode
    has_sunk: bool
    evogym_standard: float
    evogym_moved: list[float]

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval, by Student's t."""
        return float(stats.t.ppf(0.975, self.starts - 1) * self.std / math.sqrt(self.starts - 1))

    @property
    def evogym_mean(self) -> float:
        return float(np.mean(self.evogym_moved))

    @property
    def is_confirmed(self) -> bool:
        """The physics is chaotic, so the simulators are compared as two samples."""
        spread = max(self.std, float(np.std(self.evogym_moved)))
        error = spread * math.sqrt(1 / self.starts + 1 / len(self.evogym_moved))
        allowed = max(_ERRORS_ALLOWED * error, _SHARE_ALLOWED * abs(self.mean))
        return abs(self.mean - self.evogym_mean) <= allowed

    def share_of(self, best: float) -> float:
        """The mean over the best, in a form that also holds when the best is negative."""
        return 1 + (self.mean - best) / abs(best)

    def as_json(self) -> str:
        return json.dumps({"format_version": SCORES_VERSION} | self._asdict(), indent=2) + "\n"


def best_released() -> dict[str, float]:
    with (BENCHMARK / "best_released.csv").open(newline="") as stream:
        return {row["task"]: float(row["reward"]) for row in csv.DictReader(stream)}


def _by_the_rules(champion: es.Champion, trust_code: bool) -> es.Champion:
    """Whatever its run had changed: the task's own episode, EvoGym's constants, and the guard."""
    cases = champion.config["cases"] | {"jitter": None, "noise": 0.0}
    rules: dict[str, Any] = {"task": champion.task, "physics": "evogym", "precision": "float64"}
    rules |= {"guard": True, "max_sink_depth": compose([])["max_sink_depth"]}
    return es.evaluate_champion(
        replace(champion, config=champion.config | {"cases": cases}),
        trust_code=trust_code,
        seed=_SEED,
        champion={"held_out": _STARTS},
        **rules,
    )


def _jobs(standard: Job) -> list[Job]:
    """In a random task, EvoGym draws the moved ones itself."""
    starts = enumerate(jittered_cases(_STARTS_IN_EVOGYM, _SEED))
    drawn = replace(standard, places={}, goals=None)
    return [standard, *(replace(drawn, seed=n, shift=start.offset) for n, start in starts)]


def score(path: Path, trust_code: bool = False) -> Scores:
    job = read_champion(path).job
    if job.task is None:
        raise ep.InputError(
            f"{path} is for a world or a task that EvoGym lacks."
            " `evogym-search evaluate` gives its held-out scores."
        )
    champion = _by_the_rules(own := es.load_champion(path), trust_code)
    own, jobs = replace(own, max_steps=champion.max_steps), _jobs(replace(job, spawn=None))
    standard, *moved = (float(each["rewards"].sum()) for each in run_live(own, jobs, trust_code))
    held_out = champion.held_out
    if held_out["mean"] is None:
        raise ep.InputError(f"{path} has an episode without a reward. Check its controller.")
    return Scores(
        task=champion.task,
        mean=held_out["mean"],
        std=held_out["std"],
        starts=held_out["episodes"],
        refused=held_out["refused"],
        standard=champion.reward,
        sink_depth=champion.sink_depth,
        has_sunk=champion.status == ep.Status.SUNK,
        evogym_standard=standard,
        evogym_moved=moved,
    )


def describe(path: Path, scores: Scores) -> str:
    best = best_released()[scores.task]
    lines = [
        f"{path} ({scores.task})",
        f"held out:  {scores.mean:.3f} ± {scores.margin:.3f} over {scores.starts} starts,"
        f" of which the guard refused {scores.refused}",
        f"           {scores.share_of(best):.0%} of the best released robot's {best}",
        f"standard:  {scores.standard:.3f}, "
        + ("and it SINKS" if scores.has_sunk else f"{scores.sink_depth:.3f} deep at most"),
        f"in EvoGym: {scores.evogym_mean:.3f} over {len(scores.evogym_moved)} moved starts,"
        f" and {scores.evogym_standard:.3f} in the standard episode",
        "EvoGym confirms the mean." if scores.is_confirmed else "EvoGym DISAGREES with the mean.",
    ]
    return "\n  ".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CHAMPION.npz|RUN_FOLDER")
    parser.add_argument("--trust-code", action="store_true", help="run the Python that it names")
    options, is_sound = parser.parse_args(), True
    try:
        for path in options.paths:
            scores = score(path / "champion.npz" if path.is_dir() else path, options.trust_code)
            print(describe(path, scores), flush=True)
            is_sound &= scores.is_confirmed and not scores.has_sunk
    except (ep.InputError, OracleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main())
