"""`python -m evogym_physics.compat`: runs an EvoGym script, unchanged, on our simulator."""

import argparse
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

from evogym_physics.compat.installing import install
from evogym_physics.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evogym_physics.compat",
        usage="%(prog)s [--v1] (SCRIPT | -m MODULE) [ARGS ...]",
        description="Runs a script as python does, but `import evogym` gives our simulator.",
    )
    parser.add_argument("--v1", action="store_true", help="for EvoGym 1 and the old gym interface")
    parser.add_argument("-m", action="store_true", help="run a module, as python -m does")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the script and its arguments")
    options = parser.parse_args()
    if not options.command:
        parser.error("give a script to run, or -m and a module")
    try:
        install(v1=options.v1)
    except InputError as error:
        parser.error(str(error))

    sys.argv = options.command
    target = sys.argv[0]
    if options.m:
        if target.startswith(".") or not find_spec(target.partition(".")[0]):
            parser.error(f"there is no module {target!r}. To run a file, leave out -m")
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        if not Path(target).exists():
            parser.error(f"there is no file {target!r}. To run a module, put -m before it")
        if not sys.flags.safe_path:
            sys.path[0] = str(Path(target).resolve().parent)
        runpy.run_path(str(Path(target).absolute()), run_name="__main__")


if __name__ == "__main__":
    main()
