"""Installs into .venv if need be, then runs the linters and the tests. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys

import environment

# A worker a core, up to a point: each holds JAX, and the tests of one file share compilations.
_PARALLEL = "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"


def check_page() -> int:
    """Biome and TypeScript, on the studio's page."""
    if not (npm := shutil.which("npm")):
        print("The studio's page is not checked: that needs Node.js and npm.", flush=True)
        return int(bool(os.environ.get("CI")))
    install = [npm, "install", "--no-package-lock", "--no-audit", "--no-fund", "--prefer-offline"]
    folder = environment.CHECKOUT
    return subprocess.call(install, cwd=folder) or subprocess.call(
        [npm, "run", "check"], cwd=folder
    )


if __name__ == "__main__":
    environment.install("test")
    if not any(map(shutil.which, ["chromium", "chromium-headless-shell"])):
        print("The studio's browser tests cannot run: they need chromium on PATH.", flush=True)
    if code := check_page():
        sys.exit(code)
    kernel = environment.CHECKOUT / "physics/kernel"
    sources = [*kernel.rglob("*.h"), *kernel.rglob("*.c[cu]")]
    for command in (
        ("ruff", "check"),
        ("ruff", "format", "--check"),
        ("mypy",),
        ("lint-imports",),
        ("clang-format", "--dry-run", "--Werror", *map(str, sources)),
        ("mkdocs", "build", "--strict"),
        ("python", "scripts/compile_for_gpu.py", "--quick"),
        ("pytest", *_PARALLEL, *sys.argv[1:]),
    ):
        if code := environment.run_program(*command, folder=environment.CHECKOUT):
            sys.exit(code)
