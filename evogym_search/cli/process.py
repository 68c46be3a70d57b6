"""Settings of the whole process, which the command may make and a library should not."""

import glob
import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import jax

MOST_CACHE_BYTES = 2**30
_UNREADABLE_ENTRY = r"Error reading persistent compilation cache entry for '([^'/\\]+)'"


def _trim(cache: Path) -> None:
    """The least recently used go first. JAX's own limit scans the folder at every write."""
    entries = []
    for path in *cache.glob("*-cache"), *cache.glob("cuda/*.npz"):
        with suppress(OSError):  # another process may be trimming too
            stat = path.stat()
            entries.append((max(stat.st_atime, stat.st_mtime), stat.st_size, path))
    room = MOST_CACHE_BYTES
    for _, size, path in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError):
                path.unlink()


def _heal_or_show(show: Callable[..., None], warning: Warning, *details: Any) -> None:
    """JAX warns of a damaged entry and compiles again, but saves only where there is no file.

    The warning names just the function, so all of that function's entries go.
    """
    if found := re.match(_UNREADABLE_ENTRY, str(warning)):
        cache = Path(jax.config.values["jax_compilation_cache_dir"])
        with suppress(OSError):
            for entry in cache.glob(f"{glob.escape(found[1])}-*-cache"):
                entry.unlink(missing_ok=True)
            return
    show(warning, *details)


def keep_compilations() -> None:
    """On disk, so that a second start is quick. JAX's own variables take precedence."""
    if getattr(warnings.showwarning, "func", None) is not _heal_or_show:
        warnings.filterwarnings("always", _UNREADABLE_ENTRY)
        warnings.showwarning = partial(_heal_or_show, warnings.showwarning)
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "evogym-search")
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return
    if os.access(folder, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        if jax.config.values["jax_compilation_cache_max_size"] < 0:
            _trim(folder)


def share_gpus() -> None:
    """This process, and those that it starts, take GPU memory as they need it.

    Each would otherwise reserve 75% when JAX starts. JAX's own variable takes precedence.
    """
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
