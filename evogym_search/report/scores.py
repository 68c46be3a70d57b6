"""Where a run stands: from summary.json, or else from the last row of its metrics."""

import math
import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evogym_physics import InputError
from evogym_physics.storage import check_version, parse_json, read_text
from evogym_search.files.metrics import Metrics
from evogym_search.files.summary import SUMMARY_VERSION
from evogym_search.files.tables import RESTORE
from evogym_search.text import BODY_EXAMPLE, body_text, is_body

_HELD_OUT = ("mean", "std", "worst", "episodes", "refused")


@dataclass(frozen=True)
class Scores:
    """NaN or "" where a value is not known. The fields are columns of the CSV of scores."""

    stopped_by: str = ""
    reward: float = math.nan
    fitness: float = math.nan
    held_out_mean: float = math.nan
    held_out_std: float = math.nan
    held_out_worst: float = math.nan
    held_out_episodes: float = math.nan
    held_out_refused: float = math.nan
    generations: float = math.nan
    episodes: float = math.nan
    env_steps: float = math.nan
    seconds: float = math.nan
    body: str = ""


def scores_so_far(metrics: Metrics) -> Scores:
    if not metrics:
        return Scores()
    last = {name: column[-1] for name, column in metrics.items()}
    return Scores(
        reward=last["best_reward"] if math.isfinite(last["best_fitness"]) else math.nan,
        fitness=last["best_fitness"],
        generations=last["generation"] + 1,
        episodes=last["episodes"],
        env_steps=last["env_steps"],
        seconds=last["seconds"],
        body=last.get("best_body", ""),
    )


def read_summary(path: Path) -> Scores:
    def entry(mapping: Any, key: str, kind: Any, wanted: str) -> Any:
        if not isinstance(mapping, dict) or key not in mapping:
            raise InputError(f"{path} lacks {key}. {RESTORE}")
        if not isinstance(mapping[key], kind):
            found = reprlib.repr(mapping[key])
            raise InputError(f"{path}: {key} is {found}, which is not {wanted}. {RESTORE}")
        return mapping[key]

    def number(mapping: Any, key: str) -> float:
        value = entry(mapping, key, int | float | None, "a number")
        return math.nan if value is None else float(value)

    summary = parse_json(read_text(path), str(path))
    version = entry(summary, "format_version", int, "an integer")
    check_version(path, version, SUMMARY_VERSION, RESTORE)
    found: dict[str, Any] = {"stopped_by": entry(summary, "stopped_by", str, "text").strip()}
    found |= {key: number(summary, key) for key in ("episodes", "env_steps", "seconds")}
    found["generations"] = entry(summary, "generations", int | float, "a number")
    champion = entry(summary, "champion", dict | None, "an object")
    if champion is None:
        return Scores(**found)

    found |= {key: number(champion, key) for key in ("reward", "fitness")}
    grid = entry(champion, "body", list, "a list of rows")
    found["body"] = body_text(grid) if all(isinstance(row, list) for row in grid) else ""
    if not is_body(found["body"]):
        raise InputError(f"{path}: the rows of body do not make {BODY_EXAMPLE}. {RESTORE}")
    if champion.get("held_out") is not None:
        found |= {f"held_out_{key}": number(champion["held_out"], key) for key in _HELD_OUT}
    elif "held_out_reward" in champion:  # all that the first run folders record
        found["held_out_mean"] = number(champion, "held_out_reward")
    return Scores(**found)
