"""The run folder: making one, holding it, and the configuration and inputs that it keeps."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from omegaconf import OmegaConf

from evogym_physics import InputError, storage
from evogym_search.config import CONFIG_VERSION, Config
from evogym_search.tasks import Inputs, read_inputs

DEFAULT_PARENT = Path("results/runs")
CONFIG_FILE, ROBOT_FILE, WORLD_FILE = "config.yaml", "robot.npz", "world.json"
_LOCK_FILE = ".lock"


def _dated_folder(task_id: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", task_id)[:80] + f"_{datetime.now():%Y-%m-%d_%H-%M-%S}"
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


def check_unused(folder: Path) -> None:
    if (folder / CONFIG_FILE).exists():
        raise InputError(
            f"{folder} already holds a run. Continue it with `evogym-search resume {folder}`,"
            " or give another run_dir."
        )
    if folder.exists() and (
        not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())
    ):
        raise InputError(f"run_dir {folder} is not an empty folder. Give a new or an empty one.")


def new_folder(run_dir: str | None, task_id: str) -> Path:
    if run_dir is None:
        return _dated_folder(task_id)
    folder = Path(run_dir)
    check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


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
            raise InputError(
                f"another evogym-search is running in {folder}. Wait for it, or stop it first."
            ) from None
        except OSError:
            pass  # some cluster file systems have no locks
        yield


def save_config(folder: Path, config: Config) -> None:
    with storage.replacing(folder / CONFIG_FILE) as stream:
        stream.write(OmegaConf.to_yaml(OmegaConf.structured(config)).encode())


def load_saved_config(folder: Path) -> dict[str, Any]:
    path = folder / CONFIG_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CONFIG_FILE}. Check the path.")
    try:
        saved: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, UnicodeDecodeError, OSError):
        saved = None
    if not isinstance(saved, dict):
        raise InputError(f"{path} is not a run's configuration. Undo any edits to it.")
    storage.check_version(path, saved.get("format_version"), CONFIG_VERSION, "Give a run folder.")
    return saved


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """Copies, so that the run can be resumed after the originals have moved or changed."""
    if inputs.robot is not None:
        np.savez(folder / ROBOT_FILE, *inputs.robot)
    if inputs.world is not None:
        inputs.world.to_json(folder / WORLD_FILE)


def load_saved_inputs(folder: Path, config: Config) -> Inputs:
    return read_inputs(
        folder / ROBOT_FILE if config.robot else None, folder / WORLD_FILE if config.world else None
    )
