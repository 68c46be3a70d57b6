"""Makes the checkout's own environment, .venv, and keeps it up to date. Standard library only."""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
_FOLDER = CHECKOUT / ".venv"


def _program(name: str) -> Path:
    return _FOLDER / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


PYTHON = _program("python")


def _fingerprint() -> str:
    """Of all that needs another install when it changes. Edits to Python files do not."""
    digest = hashlib.sha256(str(CHECKOUT).encode())
    for path in [CHECKOUT / "pyproject.toml", *sorted((CHECKOUT / "physics/kernel").rglob("*.*"))]:
        digest.update(path.read_bytes())
    for package in "evogym_search", "physics/evogym_physics":  # the install lists their modules
        digest.update(str(sorted((CHECKOUT / package).rglob("*.py"))).encode())
    compilers = [shutil.which(name) for name in (os.environ.get("CXX", "c++"), "g++", "clang++")]
    digest.update(str(any(compilers)).encode())
    return digest.hexdigest()


def install(extra: str = "") -> None:
    stamp = _FOLDER / f"installed_{extra or 'base'}"
    if stamp.exists() and stamp.read_text() == _fingerprint():
        return
    if not PYTHON.exists() and not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(
            f"This needs Python 3.11, 3.12 or 3.13, and {sys.executable} is"
            f" {sys.version_info[0]}.{sys.version_info[1]}. Run it with one of those."
        )
    print(f"Installing into {_FOLDER}. This takes a few minutes, once.", flush=True)
    target = f"{CHECKOUT}[{extra}]" if extra else str(CHECKOUT)
    try:
        if not _program("pip").exists():
            venv.create(_FOLDER, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "-e", target], check=True)
    except (subprocess.CalledProcessError, OSError):
        sys.exit(f"The install failed. Mend what is reported above, delete {_FOLDER}, and retry.")
    for name in {stamp.name, "installed_base"}:
        (_FOLDER / name).write_text(_fingerprint())


def run_program(name: str, *arguments: str, folder: Path | None = None) -> int:
    with subprocess.Popen([_program(name), *arguments], cwd=folder) as process:
        # Ctrl-C reaches the child too, which needs time to save.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        signal.signal(signal.SIGTERM, lambda number, frame: process.terminate())
        return process.wait()
