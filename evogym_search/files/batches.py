"""What train-controllers saves: a population for each batch of bodies, with their scores."""

from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.files.npz import read_tree
from evogym_search.files.population import POPULATION_VERSION


def batch_path(folder: Path, batch: int) -> Path:
    return folder / names.BATCHES / f"batch_{batch:07d}.npz"


def _columns(saved: dict[str, Any]) -> dict[str, Any]:
    scores = saved["scores"]
    return {
        "index": scores["index"],
        "name": saved["names"],
        "body": saved["bodies"],
        "fitness": saved["fitness"],
        "reward": scores["reward"],
        "held_out_reward": scores["held_out"],
        "status": [ep.Status(status).name.lower() for status in scores["status"]],
        "env_steps": scores["steps"],
    } | {f"round_{i}": column.round(4) for i, column in enumerate(scores["curve"].T)}


def batch_columns(path: Path) -> dict[str, Any]:
    """Its rows of the table of controllers. Empty if it is missing or damaged."""
    try:
        saved = read_tree(path, POPULATION_VERSION) if path.exists() else {}
    except ep.storage.DamagedFileError:
        return {}
    try:
        columns = _columns(saved)
        return columns if len(set(map(len, columns.values()))) == 1 else {}
    except (IndexError, KeyError, TypeError, ValueError):
        return {}
