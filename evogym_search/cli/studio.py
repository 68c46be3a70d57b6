"""evogym-search studio"""

import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import jax

from evogym_physics import InputError
from evogym_search.checks import check_number
from evogym_search.cli.exits import explained
from evogym_search.cli.outcome import say
from evogym_search.files.folder import missing_folder
from evogym_search.text import printable

_EXTRA = "starlette", "uvicorn", "gymnasium"


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "evogym-search studio",
        description="Draw a robot and its world, see it move, and explore runs, in a browser.",
    )
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        help="of files and runs; by default this one",
    )
    parser.add_argument("--port", type=int, metavar="N", help="by default 8642, or a free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def studio(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    folder = given.folder.expanduser()
    if not all(map(find_spec, _EXTRA)):
        raise InputError(
            "the studio needs an extra. Install evogym-search[studio]: in a clone, pip install -e"
            ' ".[studio]"'
        )
    if given.port is not None:
        check_number("--port", given.port, 0, 65535)
    if not folder.parent.exists():
        raise InputError(missing_folder(folder))
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name its folder, and open the file from the page.")
    from evogym_search.studio.server import listen, prepared

    with listen(given.port) as listener, suppress(KeyboardInterrupt):
        folder.mkdir(exist_ok=True)
        jax.config.update("jax_platforms", "cpu")  # a GPU's memory is left to the runs
        server, address = prepared(folder, listener, explained)
        say(f"The studio for {printable(str(folder.resolve()))} is at\n\n    {address}\n")
        say("Ctrl-C stops it.")
        if not given.no_browser:  # in a thread, since some browsers do not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])
    return 0
