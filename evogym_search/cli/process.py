"""Settings of the whole process, which the command may make and a library should not."""

import os
from pathlib import Path

import jax


def keep_compilations() -> None:
    """On disk, so that a second start is quick. JAX's own variables take precedence."""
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


def share_gpus() -> None:
    """This process, and those that it starts, take GPU memory as they need it.

    Each would otherwise reserve 75% when JAX starts. JAX's own variable takes precedence.
    """
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
