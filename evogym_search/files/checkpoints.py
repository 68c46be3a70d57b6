"""The latest few states of a search, each a versioned .npz."""

from pathlib import Path
from typing import Any

from evogym_search.files import names
from evogym_search.files.npz import write_tree

CHECKPOINT_VERSION = 1
KEPT = 3


def newest_first(run: Path) -> list[Path]:
    return sorted((run / names.CHECKPOINTS).glob("generation_*.npz"), reverse=True)


def write_checkpoint(run: Path, generations: int, content: dict[str, Any]) -> None:
    path = run / names.CHECKPOINTS / f"generation_{generations:010d}.npz"
    write_tree(path, content, CHECKPOINT_VERSION)
    # Newer names can only be damaged files that a resume passed over: they must not count.
    for old in [other for other in newest_first(run) if other <= path][KEPT:]:
        old.unlink()
