"""Which files a user's code reads, such as its task's world or a module beside it.

No setting names them, so they are learned from Python's audit events, whatever library opens them.
"""

import os
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jax

import evogym_physics as ep

_SEARCH, _PHYSICS = (str(Path(file).parent) + os.sep for file in (__file__, ep.__file__))
_NO_INPUTS = _SEARCH, _PHYSICS, sysconfig.get_path("stdlib"), "/proc/", "/sys/", "/etc/"
_WRITING = os.O_WRONLY | os.O_RDWR

_read_by: defaultdict[str, set[str]] = defaultdict(set)  # by the user's Python file
_written: set[str] = set()


def _is_the_users(path: str) -> bool:
    compilations = jax.config.values["jax_compilation_cache_dir"]
    is_compiled = compilations and Path(path).is_relative_to(Path(compilations).absolute())
    return not (path.startswith((*_NO_INPUTS, "<")) or "-packages" in path or is_compiled)


def _callers() -> set[str]:
    """The user's files on the stack that we called, and not the script that called us."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
    outermost = max((i for i, file in enumerate(files) if file.startswith(_SEARCH)), default=0)
    return set(filter(_is_the_users, files[:outermost]))


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int) or not (callers := _callers()):
        return
    file, is_written = Path(os.fsdecode(arguments[0])).absolute(), arguments[2] & _WRITING
    if file.parent.name == "__pycache__" and not is_written:  # which stands for its source
        file = file.parents[1] / f"{file.name.partition('.')[0]}.py"
    if is_written:
        _written.add(str(file))
    elif _is_the_users(str(file)):
        for caller in callers - {str(file)}:  # a warning, say, reads the caller's own source
            _read_by[caller].add(str(file))


@cache
def start_watching() -> None:
    """For the rest of the process: Python cannot remove a hook."""
    sys.addaudithook(_on_audit_event)


def files_read_by(python_files: Iterable[str]) -> set[str]:
    """So far. What the code also writes, such as a log or a cache, is no input."""
    paths = set().union(*(_read_by[file] for file in python_files)) - _written
    return set(filter(os.path.isfile, paths))
