"""The run folder: making one, holding it, and the settings that it keeps."""

import logging
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from omegaconf import OmegaConf

from evogym_physics import InputError, storage
from evogym_search.config import CONFIG_VERSION
from evogym_search.config.yaml_files import parse_yaml, yaml_text
from evogym_search.files import names
from evogym_search.text import natural_order, nearest

DEFAULT_PARENT = Path("results/runs")
_SIGNS_OF_A_RUN = (names.CONFIG, names.SUMMARY, names.ERROR)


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
        present = [path.name for path in folder.iterdir()] if folder.is_dir() else [folder.name]
        if names.CONFIG in present:
            raise InputError(f"{folder} already holds a run. Give another run_dir.")
        if {names.CHECKPOINTS, names.METRICS} <= set(present):
            raise InputError(
                f"{folder} holds a run without its {names.CONFIG}. Restore that, or give another"
                " run_dir."
            )
        if any(name[0] != "." and name != names.ERROR for name in present):
            raise InputError(
                f"run_dir {folder} is not an empty folder. Give a new or an empty one."
            )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_folders(
    folder: Path, seen: set[Path] | None = None, *, follow_links: bool = True
) -> Iterator[Path]:
    """In or below this folder."""
    seen = set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        present = sorted((entry.name for entry in folder.iterdir()), key=natural_order)
        below = [folder / name for name in present if name[0] != "." and (folder / name).is_dir()]
    except OSError:
        yield folder  # to be listed as unreadable, since it may hold runs
        return
    if set(present) & set(_SIGNS_OF_A_RUN) or {names.METRICS, names.CHECKPOINTS} <= set(present):
        yield folder
    for child in below:
        if follow_links or not child.is_symlink():
            yield from run_folders(child, seen, follow_links=follow_links)


def missing_folder(path: Path) -> str:
    """Says that it does not exist, and names the nearest that do."""
    lost = next((p for p in reversed([path, *path.parents]) if not p.exists()), path)
    beside = sorted((p.name for p in lost.parent.glob("[!.]*")), key=natural_order)
    hint = nearest(lost.name, beside) if beside else "Check the path."
    return f"{path} does not exist: {lost.parent.resolve()} has no {lost.name}. {hint}"


class FolderInUseError(InputError):
    """By another process or another run, which is not to be disturbed."""


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keeps other processes out. The system lets go of the lock even if this one is killed."""
    path, holder = folder / names.LOCK, f" (process {os.getpid()} on {platform.node()})"

    def sign(descriptor: int) -> None:
        os.write(descriptor, holder.encode())

    # A lock that is only a file's existence would outlive a kill.
    # The short wait outlasts another process's `is_held`.
    lock = FileLock(path, timeout=0.2, fallback_to_soft=False, on_acquired=sign)
    try:
        lock.acquire()
    except Timeout:
        holder = ""
        with suppress(OSError):
            holder = path.read_text()
        raise FolderInUseError(
            f"another evogym-search is running in {folder}{holder}. Wait for it, or stop it."
        ) from None
    except OSError:
        logging.getLogger("evogym_search").warning(
            "%s is on a file system without locks: make sure that no other job uses it.", folder
        )
    try:
        for draft in folder.rglob(f".{'[0-9a-f]' * 32}.tmp"):  # of a write that a kill cut short
            draft.unlink()
        yield
    finally:
        lock.release()


def is_held(folder: Path) -> bool:
    """Whether a run is going on in it."""
    if not (folder / names.LOCK).exists():
        return False
    try:
        with FileLock(folder / names.LOCK, blocking=False, fallback_to_soft=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def has_results(folder: Path) -> bool:
    """The first checkpoint comes before the second row of metrics."""
    metrics = folder / names.METRICS
    return (folder / names.CHAMPION).exists() or (
        metrics.exists() and metrics.read_bytes().count(b"\n") > 2
    )


def save_settings(path: Path, settings: dict[str, Any]) -> None:
    with storage.replacing(path) as stream:
        stream.write(OmegaConf.to_yaml(settings).encode())


def _lost_record(folder: Path) -> str:
    if (folder / names.BATCHES).is_dir():
        return f"the training's {names.TRAINING}"
    return f"the sweep's {names.SWEEP}" if (folder / "0" / names.CONFIG).exists() else "the file"


def check_not_cut(path: Path, saved: dict[str, Any]) -> None:
    """The start of a YAML file is valid YAML, and defaults would stand in for the rest."""
    is_as_written = list(saved)[:2] in (["format_version"], ["format_version", "task"])
    match saved:
        case {"training": {"held_out": int()}}:
            return
        case {"started_with": dict()} if path.name != names.TRAINING:
            return
    if is_as_written:
        raise InputError(f"{path} is cut short: its last settings are missing. Restore it.")


def load_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"{path.parent} is not a run folder: it has no {path.name}."
            f" Check the path, or restore {_lost_record(path.parent)}."
        )
    saved: Any = OmegaConf.to_container(parse_yaml(yaml_text(path), path))
    storage.check_version(path, saved.get("format_version"), CONFIG_VERSION, "Give a run folder.")
    check_not_cut(path, saved)
    return saved
