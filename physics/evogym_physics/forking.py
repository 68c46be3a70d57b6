"""JAX's threads do not survive a fork, and a child that waits for them waits for ever."""

import os
from pathlib import Path

from jax._src import xla_bridge

from evogym_physics.errors import InputError


def jax_has_started() -> bool:
    # Not backends_are_initialized(), whose lock another thread may have held at a fork.
    return bool(xla_bridge._backends)


def _has_lost_its_threads() -> bool:
    """For a fork that came before this import. Once started, JAX is never a lone thread."""
    threads = Path("/proc/self/task")
    return jax_has_started() and threads.is_dir() and len(list(threads.iterdir())) == 1


def _note_fork() -> None:
    global _is_stranded
    _is_stranded = jax_has_started()


_is_stranded = _has_lost_its_threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def refuse_if_forked() -> None:
    """Raises InputError in a process that was forked after JAX had started. Call it before JAX."""
    if _is_stranded:
        raise InputError(
            "this process was forked after JAX had started, and JAX would hang in it. Start workers"
            ' with "spawn" or "forkserver": multiprocessing.set_start_method("spawn"), or'
            ' context="spawn" for AsyncVectorEnv. Or fork before the first environment is made.'
        )
