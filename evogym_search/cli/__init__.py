"""The `evogym-search` command."""

import logging
import sys

from evogym_physics import InputError
from evogym_search.cli import exits, listing, render, running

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
        code = exits.exit_code(lambda: _dispatch(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("evogym-search: stopped.", file=sys.stderr)
        code = exits.INTERRUPTED
    sys.exit(code)
