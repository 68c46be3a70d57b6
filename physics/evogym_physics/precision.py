"""The floating-point precision of the entry points that are called from the host."""

from contextlib import AbstractContextManager

import jax

from evogym_physics.errors import InputError
from evogym_physics.forking import refuse_if_forked

PRECISIONS = ("auto", "fast", "float32", "float64")


def choose_precision(precision: str = "auto") -> str:
    """Resolves "auto": float64, which equals EvoGym, on a CPU or a GPU, and else float32.

    "fast" and "float32" both hold float32 arrays. On the kernels only "fast" also computes in
    float32.
    """
    refuse_if_forked()
    if precision not in PRECISIONS:
        raise InputError(f"unknown precision {precision!r}: use one of {', '.join(PRECISIONS)}")
    if precision == "auto":
        return "float64" if jax.default_backend() in ("cpu", "gpu") else "float32"
    return precision


def precision_in_force() -> str:
    return "float64" if jax.enable_x64.value else "float32"


def use_precision(precision: str = "auto") -> AbstractContextManager[None]:
    """A context in which JAX computes in that precision."""
    return jax.enable_x64(choose_precision(precision) == "float64")
