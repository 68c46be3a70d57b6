"""How the command ends: an exit code and, for bad input, one line without a traceback."""

import sys
from collections.abc import Callable

from evogym_physics import InputError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def exit_code(command: Callable[[], int]) -> int:
    try:
        return command()
    except InputError as error:
        message = str(error)
    except BrokenPipeError:  # as in `evogym-search list | head`
        return FAILED
    except OSError as error:
        message = (
            f"cannot use {error.filename or 'a file'}: {error.strerror or error}."
            " Check the path, its permissions and the free space."
        )
    print(f"evogym-search: {message}", file=sys.stderr)
    return BAD_INPUT
