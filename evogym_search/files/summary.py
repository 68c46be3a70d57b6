"""summary.json. It is written last, so a run that has one has all its results."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.files.champion import Champion

SUMMARY_VERSION = 1
INTERRUPTED = "interrupted"  # what a run was stopped by, if not by a budget


def finite(value: Any) -> float | None:
    """JSON has no NaN."""
    return float(value) if np.isfinite(value) else None


def champion_scores(champion: Champion) -> dict[str, Any]:
    return {
        "id": champion.id,
        "generation": champion.generation,
        "reward": finite(champion.reward),
        "fitness": finite(champion.fitness),
        "steps": champion.steps,
        "finished": champion.finished,
        "status": ep.Status(champion.status).name.lower(),
        "sink_depth": finite(champion.sink_depth),
        "held_out": champion.held_out,
        "body": champion.body.tolist(),
    }


def save_summary(folder: Path, summary: dict[str, Any]) -> None:
    with ep.storage.replacing(folder / names.SUMMARY) as stream:
        stream.write(json.dumps(summary, indent=2).encode() + b"\n")


def is_finished(summary: dict[str, Any]) -> bool:
    return summary.get("stopped_by", INTERRUPTED) != INTERRUPTED


def read_summary(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read."""
    try:
        summary = json.loads((folder / names.SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return summary if isinstance(summary, dict) else {}
