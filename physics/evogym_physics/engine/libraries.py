"""The compiled libraries that an install puts beside this file."""

import ctypes
import logging
import os
from pathlib import Path

import evogym_physics.engine
from evogym_physics.errors import InputError

PRECISIONS = ("float32", "float64", "fast")  # each has a handler; in the order of handler.cc

_KERNEL_CHOICES = ("auto", "avx2", "portable", "team", "none")


def asked_kernel() -> str:
    choice = os.environ.get("EVOGYM_KERNEL") or "auto"
    if choice not in _KERNEL_CHOICES:
        raise InputError(f"EVOGYM_KERNEL is {choice!r}: use one of {', '.join(_KERNEL_CHOICES)}")
    return choice


def open_library(name: str) -> ctypes.CDLL | None:
    # An editable install keeps compiled files apart from the source, on the package's path.
    for folder in evogym_physics.engine.__path__:
        for path in Path(folder).glob(f"{name}.*"):
            try:
                return ctypes.CDLL(str(path))
            except OSError as error:
                logging.getLogger("evogym_physics").warning("Cannot load %s: %s", path, error)
    return None
