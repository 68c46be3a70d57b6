"""`python -m evogym_physics.compat`: runs an EvoGym script, unchanged, on our simulator."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from evogym_physics.compat.installing import install
from evogym_physics.errors import InputError


def _load_script(name: str, program: ModuleType) -> CodeType:
    path = Path(name).absolute()
    try:
        source = path.read_bytes()
    except OSError:
        raise InputError(
            f"there is no file {name!r} to read. To run a module or a package, put -m before it"
        ) from None
    if not sys.flags.safe_path:
        sys.path[0] = str(path.resolve().parent)
    program.__file__ = str(path)
    return compile(source, path, "exec")


def _load_module(name: str, program: ModuleType) -> CodeType:
    spec: Any = None
    for part in name.split("."):  # one at a time, so that a parent's own failed import is shown
        if part and (spec is None or spec.submodule_search_locations is not None):
            spec = find_spec(f"{spec.name}.{part}" if spec else part)
            if spec:
                continue
        raise InputError(f"there is no module {name!r}. To run a file, leave out -m")
    if spec.submodule_search_locations is not None:
        return _load_module(f"{name}.__main__", program)
    code = spec.loader.get_code(name)
    if code is None:
        raise InputError(f"the module {name!r} has no Python code to run. Name one that has")
    program.__spec__, program.__package__ = spec, spec.parent
    program.__file__ = sys.argv[0] = spec.origin
    return code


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
    sys.argv = options.command
    # Not runpy, which takes the script out of sys.modules while its threads and exit handlers
    # may still pickle its classes.
    program = ModuleType("__main__")
    try:
        install(v1=options.v1)
        code = (_load_module if options.m else _load_script)(sys.argv[0], program)
    except InputError as error:
        parser.error(str(error))
    sys.modules["__main__"] = program
    try:
        exec(code, vars(program))
    except ModuleNotFoundError as error:
        if error.name == "gym":
            error.add_note("For a script from before EvoGym 2.0, put --v1 before its name.")
        raise


if __name__ == "__main__":
    main()
