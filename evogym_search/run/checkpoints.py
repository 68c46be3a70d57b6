"""The latest few states of a search, each a versioned .npz."""

import logging
from pathlib import Path

from evogym_physics import InputError, storage
from evogym_search.run.archives import (
    flatten,
    read_archive,
    unflatten,
    write_archive,
)
from evogym_search.run.state import SearchState

CHECKPOINT_VERSION = 1
KEPT = 3


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("generation_*.npz"), reverse=True)


def save_checkpoint(folder: Path, state: SearchState) -> None:
    path = folder / f"generation_{state.generations:010d}.npz"
    write_archive(path, flatten("state", state), CHECKPOINT_VERSION)
    # Newer names can only be damaged files that a resume passed over: they must not count.
    for old in [other for other in _newest_first(folder) if other <= path][KEPT:]:
        old.unlink()


def load_checkpoint(folder: Path, template: SearchState) -> SearchState | None:
    """The newest that can be read, or None if none was ever written."""
    paths = _newest_first(folder)
    for path in paths:
        try:
            arrays = read_archive(path, CHECKPOINT_VERSION)
            return unflatten("state", template, arrays)
        except storage.DamagedFileError:
            logging.getLogger("evogym_search").warning("%s is damaged: trying an older one.", path)
        except KeyError as error:
            raise InputError(
                f"{path} does not fit the run's config.yaml at {error}."
                " Undo any edits to config.yaml, or start a new run."
            ) from None
    if paths:
        raise InputError(
            f"every checkpoint in {folder} is damaged. Restore one, or start a new run."
        )
    return None
