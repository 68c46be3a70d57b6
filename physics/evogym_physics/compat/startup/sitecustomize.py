"""Sends `import evogym` to the stand-ins, whatever else of that name is on the path.

Every child process runs this as it starts, so it imports nothing but the standard library.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path

STAND_INS = Path(__file__).parents[1] / "stand_ins"
VERSION_VARIABLE = "EVOGYM_COMPAT"  # the version of EvoGym that the scripts were written for
NAMES = {"1": ("evogym", "gym"), "2": ("evogym",)}


class StandInFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_redirected = name in NAMES.get(os.environ.get(VERSION_VARIABLE, ""), ())
        # A child may be some other Python, which lacks our package and keeps its own evogym.
        if is_redirected and find_spec("evogym_physics"):
            return PathFinder.find_spec(name, [str(STAND_INS)])
        return None


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, StandInFinder)
    _other_folders = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    _hidden = PathFinder.find_spec("sitecustomize", _other_folders)  # the system's own
    if _hidden and _hidden.loader:
        _hidden.loader.exec_module(module_from_spec(_hidden))
