"""The latest few states of a search, each a versioned .npz."""

import json
from pathlib import Path
from typing import Any

from evogym_search.files import names
from evogym_search.files.npz import read_tree, write_tree
from evogym_search.files.row_counts import count_rows

CHECKPOINT_VERSION = 1
KEPT = 3


def newest_first(run: Path) -> list[Path]:
    return sorted((run / names.CHECKPOINTS).glob("generation_*.npz"), reverse=True)


def _path(run: Path, generations: int) -> Path:
    return run / names.CHECKPOINTS / f"generation_{generations:010d}.npz"


def write_checkpoint(run: Path, generations: int, content: dict[str, Any]) -> None:
    """The logs must hold those generations, and no later ones."""
    path, points = _path(run, generations), count_rows(run / names.LEARNING)
    content = content | {"curve_points": points}
    write_tree(path, content, CHECKPOINT_VERSION, compress=False)  # genes hardly shrink
    # Newer names can only be damaged files that a resume passed over: they must not count.
    for old in [other for other in newest_first(run) if other <= path][KEPT:]:
        old.unlink()


def logged_rows(run: Path, generations: int) -> dict[str, int]:
    """How many each log had at that checkpoint; 0 where that is not known."""
    saved = read_tree(_path(run, generations), CHECKPOINT_VERSION)
    config = json.loads(str(saved["config"]))
    has_all = config["log_individuals"] and "log_individuals" not in config["started_with"]
    return {
        names.METRICS: generations,
        names.INDIVIDUALS: int(saved["state"]["individuals"]) if has_all else 0,
        names.LEARNING: int(saved.get("curve_points", 0)),
    }
