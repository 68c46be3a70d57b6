"""The threads that JAX and the kernel use on a CPU. They are fixed when JAX starts."""

import os
from numbers import Integral

import jax

from evogym_physics.errors import InputError
from evogym_physics.forking import jax_has_started, refuse_if_forked

_MOST_THREADS = 4096
_VARIABLES = ("EVOGYM_THREADS", "PJRT_NPROC")  # the kernel's, and the size of XLA's pools


def limit_threads(count: int) -> None:
    """Lets the simulator compute on `count` threads, here and in processes started from here.

    Call it before the first environment is made, or give it to a process pool as its initializer.
    """
    refuse_if_forked()
    if not isinstance(count, Integral) or not 1 <= count <= _MOST_THREADS:
        raise InputError(f"the limit on threads is {count!r}. Give 1 to {_MOST_THREADS}.")
    limits = dict.fromkeys(_VARIABLES, str(int(count)))
    if jax_has_started() and any(os.environ.get(name) != limits[name] for name in limits):
        raise InputError(
            "JAX has started its threads already. Call limit_threads before the first environment"
            " or JAX array is made."
        )
    os.environ.update(limits)


def start_jax_for_stepping() -> None:
    """Unless JAX has started, starts it so that CPU work runs in the thread that asks for it.

    Handing a step to another thread and waiting for it takes as long as a small robot's physics.
    """
    refuse_if_forked()
    if not jax_has_started():
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jax.devices()
