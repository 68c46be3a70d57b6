"""JAX's threads do not survive a fork, and a child that waits for them waits for ever."""

import os
from pathlib import Path

import jax

from evogym_physics.errors import InputError


def jax_has_started() -> bool:
    """Without starting it. JAX refuses another number of CPU devices once it has."""
    devices = jax.config.values["jax_num_cpu_devices"]
    try:
        jax.config.update("jax_num_cpu_devices", abs(devices) + 1)
    except RuntimeError:
        return True
    jax.config.update("jax_num_cpu_devices", devices)
    return False


def _has_lost_its_threads() -> bool:
    """For a fork that came before this import. Once started, JAX is never a lone thread."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == 1 and jax_has_started()


_is_stranded = _strands_its_child = _has_lost_its_threads()


def _before_fork() -> None:
    """The parent asks: that takes a lock, which a child may find held for ever."""
    global _strands_its_child
    _strands_its_child = _is_stranded or jax_has_started()


def _in_child() -> None:
    global _is_stranded
    _is_stranded = _strands_its_child


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def refuse_if_forked() -> None:
    """Raises InputError in a process that was forked after JAX had started. Call it before JAX."""
    if _is_stranded:
        raise InputError(
            "this process was forked after JAX had started, and JAX would hang in it. Start workers"
            ' with "spawn" or "forkserver": multiprocessing.set_start_method("spawn"), or'
            ' context="spawn" for AsyncVectorEnv. Or fork before the first environment is made.'
        )
