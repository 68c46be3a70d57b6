"""Users' Python files: loading a task from one, and blaming errors on the right line."""

import hashlib
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import evogym_physics as ep


@contextmanager
def errors_blamed_on(path: str | None) -> Iterator[None]:
    """Turns an exception that passed through the file into an InputError with the line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        if isinstance(error, SyntaxError) and error.filename == path:
            lines.append(error.lineno)
        if not lines:
            raise
        cause = str(error).partition("\n")[0]
        raise ep.InputError(f"{path}, line {lines[-1]}: {type(error).__name__}: {cause}") from None


def file_digest(path: str) -> str:
    if not Path(path).is_file():
        raise ep.InputError(f"the task file {path} does not exist. Check the path.")
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def load_task_file(path: str, digest: str | None) -> ep.Task:
    if digest not in (None, file_digest(path)):
        raise ep.InputError(
            f"{path} has changed since the run began, so old and new scores would be mixed."
            " Undo the change, or start a new run."
        )
    if (folder := str(Path(path).parent)) not in sys.path:
        sys.path.append(folder)  # for modules beside it; last, so that they shadow nothing
    with errors_blamed_on(path):
        task = runpy.run_path(path).get("task")
    if not isinstance(task, ep.Task):
        raise ep.InputError(f"{path} defines no task. End it with `task = ep.Task(...)`.")
    return task
