"""The `evogym-search` command."""

import logging
import sys
from importlib import import_module

from evogym_physics import InputError
from evogym_search.cli import exits, running
from evogym_search.cli.process import keep_compilations

# Each is imported when it is used, since some are slow to.
_COMMANDS = {
    "resume": ("running", "resume"),
    "evaluate": ("champions", "evaluate"),
    "export": ("champions", "export"),
    "import-policy": ("champions", "import_policy"),
    "render": ("render", "render"),
    "report": ("report", "report"),
    "train-controllers": ("running", "train_controllers"),
    "studio": ("studio", "studio"),
    "list": ("listing", "list_tasks"),
}


def _dispatch(arguments: list[str]) -> int:
    keep_compilations()
    if not arguments or arguments[0].startswith(("-", "~")) or "=" in arguments[0]:
        return running.start(arguments)
    command, *rest = arguments
    if command not in _COMMANDS:
        raise InputError(
            f"there is no command {command!r}. Use {', '.join(_COMMANDS)}, or settings such as"
            " task=Walker-v0 to start a search."
        )
    module, function = _COMMANDS[command]
    return getattr(import_module(f"{__name__}.{module}"), function)(rest)


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    try:
        code = exits.exit_code(lambda: _dispatch(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("evogym-search: stopped.", file=sys.stderr)
        code = exits.INTERRUPTED
    sys.exit(code)
