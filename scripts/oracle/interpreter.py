"""Finds, or makes on first use, the Python environment that EvoGym runs in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = Path(__file__).resolve().parents[2] / ".venv-evogym"
REQUIREMENTS = ("evogym==2.0.0", "setuptools<80")  # EvoGym imports pkg_resources


class OracleError(Exception):
    """EvoGym could not be found, installed or run. The message is one line."""


def last_line(output: str) -> str:
    return (output.strip().splitlines() or ["no message"])[-1]


def _is_python_310(python: str) -> bool:
    """By running it, since pyenv's shims exist even for versions that are not selected."""
    check = "import sys; sys.exit(sys.version_info[:2] != (3, 10))"
    return subprocess.run([python, "-c", check], capture_output=True).returncode == 0


def _find_python_310() -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    in_pyenv = sorted(map(str, pyenv.glob("versions/3.10*/bin/python")))
    for name in ("python3.10", "python3", "python", *in_pyenv):
        if (python := shutil.which(name)) and _is_python_310(python):
            return python
    raise OracleError(
        "EvoGym needs Python 3.10, and there is none on PATH or in pyenv. Install one"
        " (`pyenv install 3.10`), or set EVOGYM_PYTHON to a Python that has evogym 2.0.0."
    )


def evogym_python() -> str:
    if chosen := os.environ.get("EVOGYM_PYTHON"):
        if not shutil.which(chosen):
            raise OracleError(
                f"EVOGYM_PYTHON is {chosen!r}, which is not a program. Set it to a Python that"
                " has evogym 2.0.0, or unset it."
            )
        return chosen
    python = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    installed = ENVIRONMENT / "installed"  # written last, so an interrupted install starts again
    if not (installed.exists() and shutil.which(python)):
        create = [_find_python_310(), "-m", "venv", "--clear", str(ENVIRONMENT)]
        print(f"Installing EvoGym into {ENVIRONMENT}, once.", file=sys.stderr)
        for command in create, [python, "-m", "pip", "install", *REQUIREMENTS]:
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode != 0:
                errors = [line for line in done.stderr.splitlines() if line.startswith("ERROR")]
                cause = errors[-1] if errors else last_line(done.stderr or done.stdout)
                raise OracleError(f"`{' '.join(command)}` failed: {cause}")
        installed.touch()
    return python
