"""A sweep's folder: the record of its command, and a folder for each job."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.text import natural_order

SWEEP_VERSION = 1
_MOST_JOBS = 10**6
_LEFT_BY_A_FALSE_START = names.SWEEP, "multirun.yaml", names.ERROR, names.STOP


def save_record(folder: Path, record: dict[str, Any]) -> None:
    with ep.storage.replacing(folder / names.SWEEP) as stream:
        stream.write(json.dumps({"format_version": SWEEP_VERSION} | record, indent=2).encode())


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / names.SWEEP
    try:
        record = json.loads(path.read_bytes())
        ep.storage.check_version(path, record["format_version"], SWEEP_VERSION, "Restore it.")
        kinds = {"command": list, "arguments": list, "folder": str, "changes": dict, "jobs": int}
        is_whole = all(isinstance(record[key], kind) for key, kind in kinds.items())
        if is_whole and 0 <= record["jobs"] <= _MOST_JOBS:
            return record
    except ep.InputError:
        raise
    except (KeyError, RecursionError, TypeError, ValueError):
        pass
    raise ep.InputError(f"{path} is damaged. Restore it, or resume the runs one by one.")


def clear_false_start(folder: Path) -> bool:
    """Removes what a sweep left if none of its jobs ever began, and says whether."""
    paths = [path for path in folder.rglob("*") if path.relative_to(folder).parts[0] != ".submitit"]
    if any(path.is_file() and path.name not in _LEFT_BY_A_FALSE_START for path in paths):
        return False
    for path in sorted(paths, reverse=True):
        path.rmdir() if path.is_dir() else path.unlink()
    return True


def job_folders(folder: Path) -> list[Path]:
    jobs = (path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    return sorted(jobs, key=lambda path: natural_order(path.name))


def unstarted_jobs(folder: Path, count: int, started: Collection[Path]) -> list[Path]:
    """Of a sweep of `count` jobs. They go by their numbers, whatever Hydra would call them."""
    known = set(started)
    absent = [path for number in range(count) if (path := folder / str(number)) not in known]
    return absent[len(known) - count :] if len(known) < count else []
