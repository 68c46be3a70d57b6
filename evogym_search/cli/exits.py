"""How the command ends: an exit code and, for bad input, one line without a traceback."""

import sys
from collections.abc import Callable

from evogym_physics import InputError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def explained(error: InputError | OSError) -> str:
    if isinstance(error, InputError):
        return str(error)
    return (
        f"cannot use {error.filename or 'a file'}: {error.strerror or error}."
        " Check the path, its permissions and the free space."
    )


def exit_code(command: Callable[[], int]) -> int:
    try:
        return command()
    except BrokenPipeError:  # as in `evogym-search list | head`
        return FAILED
    except (InputError, OSError) as error:
        print(f"evogym-search: {explained(error)}", file=sys.stderr)
    return BAD_INPUT
