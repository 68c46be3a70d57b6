"""The recipe of the run that a command goes on with, or starts from."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.folder import load_settings
from evogym_search.files.sources import listed_paths


def saved_recipe(command: Mapping[str, Any]) -> str | None:
    """Of its first path that is a run, a file in one, or a sweep.

    What is wrong with a path is told later, when it is used.
    """
    paths = [command.get("run_dir")]
    with suppress(InputError):
        paths += listed_paths(command.get("start_from") or "")
    for text in filter(None, paths):
        with suppress(InputError, OSError, RuntimeError, LookupError, TypeError):
            path = Path(text).expanduser()
            folder = path.parent if path.is_file() else path
            files = [*folder.glob(names.CONFIG), *sorted(folder.glob(f"*/{names.CONFIG}"))]
            return str(load_settings(files[0])["choices"]["recipe"])
    return None
