"""The run folder: making one, holding it, and the configuration and inputs that it keeps."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from evogym_physics import InputError, storage
from evogym_search.archives import read_archive, write_archive
from evogym_search.config import CONFIG_VERSION
from evogym_search.inputs import INPUTS_VERSION, Inputs

DEFAULT_PARENT = Path("results/runs")
CONFIG_FILE, INPUTS_FILE, ERROR_FILE = "config.yaml", "inputs.npz", "error.txt"
_LOCK_FILE = ".lock"


def dated_folder(name: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", name)[:80] + f"_{datetime.now():%Y-%m-%d_%H-%M-%S}"
    DEFAULT_PARENT.mkdir(parents=True, exist_ok=True)
    attempts = count(2)
    folder = DEFAULT_PARENT / stem
    while True:
        try:
            folder.mkdir()
        except FileExistsError:  # another run started in the same second
            folder = DEFAULT_PARENT / f"{stem}_{next(attempts)}"
        else:
            return folder


def claim(run_dir: str | Path | None, name: str, own_file: str) -> Path:
    """A folder that is new, empty, or marked by `own_file` as one of this kind."""
    if run_dir is None:
        return dated_folder(name)
    folder = Path(run_dir)
    if folder.exists() and not (folder / own_file).exists():
        names = [path.name for path in folder.iterdir()] if folder.is_dir() else [folder.name]
        if CONFIG_FILE in names:
            raise InputError(f"{folder} already holds a run. Give another run_dir.")
        if any(name[0] != "." and name != ERROR_FILE for name in names):
            raise InputError(
                f"run_dir {folder} is not an empty folder. Give a new or an empty one."
            )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class FolderInUseError(InputError):
    pass


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keeps other processes out. The system lets go of the lock even if this one is killed."""
    with (folder / _LOCK_FILE).open("wb") as stream:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(stream.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise FolderInUseError(
                f"another evogym-search is running in {folder}. Wait for it, or stop it first."
            ) from None
        except OSError:
            pass  # some cluster file systems have no locks
        for draft in folder.rglob(f".{'[0-9a-f]' * 32}.tmp"):  # of a write that a kill cut short
            draft.unlink()
        yield


def save_settings(path: Path, settings: dict[str, Any]) -> None:
    with storage.replacing(path) as stream:
        stream.write(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())


def load_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"{path.parent} is not a run folder: it has no {path.name}. Check the path."
        )
    try:
        saved = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError:
        saved = None
    if not isinstance(saved, dict):
        raise InputError(f"{path} is not a run's configuration. Undo any edits to it.")
    storage.check_version(path, saved.get("format_version"), CONFIG_VERSION, "Give a run folder.")
    return saved


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """A copy, so that the run can be resumed after the originals have moved or changed."""
    if inputs.digest() is not None:
        write_archive(folder / INPUTS_FILE, inputs.as_tree(), INPUTS_VERSION)


def load_inputs(folder: Path) -> Inputs | None:
    path = folder / INPUTS_FILE
    return Inputs.from_tree(read_archive(path, INPUTS_VERSION), path) if path.exists() else None
