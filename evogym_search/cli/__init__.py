"""The `evogym-search` command."""

import logging
import sys

from evogym_physics import InputError
from evogym_search.cli import listing, render, running

_COMMANDS = {"resume": running.resume, "render": render.render, "list": listing.list_tasks}


def _dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith(("-", "~")) or "=" in arguments[0]:
        return running.start(arguments)
    command, *rest = arguments
    if command not in _COMMANDS:
        raise InputError(
            f"there is no command {command!r}. Use {', '.join(_COMMANDS)}, or settings such as"
            " task=Walker-v0 to start a search."
        )
    return _COMMANDS[command](rest)


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    try:
        code = _dispatch(sys.argv[1:] if arguments is None else arguments)
    except InputError as error:
        print(f"evogym-search: {error}", file=sys.stderr)
        code = 2
    except BrokenPipeError:  # as in `evogym-search list | head`
        code = 1
    except OSError as error:
        print(
            f"evogym-search: cannot use {error.filename or 'a file'}: {error.strerror or error}."
            " Check the path, its permissions and the free space.",
            file=sys.stderr,
        )
        code = 2
    except KeyboardInterrupt:
        print("evogym-search: stopped.", file=sys.stderr)
        code = running.EXIT_INTERRUPTED
    sys.exit(code)
