"""Runs the scripts of tests/physics/compat on EvoGym, and stores the answers that they lack.

It stores EvoGym's public names too, and says how many of them resolve here. The script that draws
needs a display: without one, run this under `xvfb-run`.
"""

import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from evogym_physics.compat import install
from oracle.interpreter import OracleError, evogym_python, last_line

TESTS = Path(__file__).resolve().parents[1] / "tests/physics/compat"


def answer_of(script: Path) -> str:
    done = subprocess.run([evogym_python(), script], capture_output=True, text=True)
    if done.returncode != 0:
        raise OracleError(f"{script.name} failed on EvoGym: {last_line(done.stderr)}")
    return last_line(done.stdout) + "\n"


def resolves(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


def main() -> None:
    for script in sorted(TESTS.glob("scripts/*.py")):
        if not (answer := script.with_suffix(".want.json")).exists():
            answer.write_text(answer_of(script), encoding="utf-8")
    names = answer_of(Path(__file__).with_name("oracle") / "public_names.py")
    (TESTS / "public_names.json").write_text(names, encoding="utf-8")
    install()
    import_module("evogym.envs")
    for kind, listed in json.loads(names).items():
        missing = [name for name in listed if not resolves(name)]
        print(f"{kind}: {len(listed) - len(missing)} of {len(listed)} resolve.", *missing)


if __name__ == "__main__":
    try:
        main()
    except OracleError as error:
        sys.exit(str(error))
