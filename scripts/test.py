"""Installs into .venv if need be, then runs ruff, mypy and the tests. Arguments go to pytest."""

import sys

import environment

# A worker a core, up to a point: each holds JAX, and the tests of one file share compilations.
_PARALLEL = "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"

if __name__ == "__main__":
    environment.install("test")
    for command in (
        ("ruff", "check"),
        ("ruff", "format", "--check"),
        ("mypy",),
        ("pytest", *_PARALLEL, *sys.argv[1:]),
    ):
        if code := environment.run_module(*command, folder=environment.CHECKOUT):
            sys.exit(code)
