"""Installs into .venv if need be, then runs the linters and the tests. Arguments go to pytest."""

import sys

import environment

# A worker a core, up to a point: each holds JAX, and the tests of one file share compilations.
_PARALLEL = "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"

if __name__ == "__main__":
    environment.install("test")
    kernel = environment.CHECKOUT / "physics/kernel"
    sources = [*kernel.rglob("*.h"), *kernel.rglob("*.cc")]
    for command in (
        ("ruff", "check"),
        ("ruff", "format", "--check"),
        ("mypy",),
        ("lint-imports",),
        ("clang-format", "--dry-run", "--Werror", *map(str, sources)),
        ("mkdocs", "build", "--strict"),
        ("pytest", *_PARALLEL, *sys.argv[1:]),
    ):
        if code := environment.run_program(*command, folder=environment.CHECKOUT):
            sys.exit(code)
