"""What is slow to make again, kept on disk. An entry is named after all that it depends on."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from evogym_physics.errors import InputError
from evogym_physics.storage import read_arrays, write_arrays

_FORMAT_VERSION = 1


def _path_for(key: object) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "evogym-search")
    digest = hashlib.sha256(repr((_FORMAT_VERSION, key)).encode()).hexdigest()
    return folder / "cuda" / f"{digest}.npz"


def cached(key: object, make: Callable[[], bytes]) -> bytes:
    """An entry that is damaged, or that could not be written, is made again."""
    with suppress(InputError, KeyError, RuntimeError):  # the last without a home folder
        return read_arrays(_path_for(key), remedy="")["content"].tobytes()
    content = make()
    with suppress(InputError, RuntimeError):
        write_arrays(_path_for(key), {"content": np.frombuffer(content, np.uint8)})
    return content
