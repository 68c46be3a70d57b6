"""Importing this lets a script use the checkout where only jax, numpy and optax are installed."""

import os
import platform
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

CHECKOUT = Path(__file__).resolve().parents[1]

sys.path += [str(CHECKOUT / folder) for folder in ("physics", "tests", ".")]

# The first only annotates, and the second only draws.
for name in ("jaxtyping", "PIL"):
    if name not in sys.modules and find_spec(name) is None:
        sys.modules[name] = MagicMock()

# The learner needs none of what its package's front door imports.
if find_spec("hydra") is None or find_spec("evosax") is None:
    sys.modules["evogym_search"] = ModuleType("evogym_search")
    sys.modules["evogym_search"].__path__ = [str(CHECKOUT / "evogym_search")]


def build_launcher(folder: Path) -> None:
    """Unless an install has. As physics/kernel/CMakeLists.txt does it, but without CMake."""
    import jax.ffi

    import evogym_physics.engine
    from evogym_physics.engine.libraries import open_library

    if open_library("team"):
        return
    source = CHECKOUT / "physics/kernel"
    flags = ["-std=c++17", "-O1", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden", "-w"]
    flags += [
        "-ffp-contract=off",
        "-fno-strict-aliasing",
        f"-I{source}",
        f"-I{jax.ffi.include_dir()}",
    ]
    flags += ["-mfma"] * (platform.machine() == "x86_64")
    files = str(source / "cuda/host/handler.cc"), "-o", str(folder / "team.so")
    subprocess.run([os.environ.get("CXX", "c++"), *flags, *files], check=True)
    (folder / "team_source").symlink_to(source)
    evogym_physics.engine.__path__.append(str(folder))
