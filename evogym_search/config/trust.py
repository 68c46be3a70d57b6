"""Which code some settings name. Every way into someone's run or champion asks here.

Nothing that they name is imported to find out.
"""

import json
import logging
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from evogym_physics import InputError
from evogym_search.config import PATH_KEYS
from evogym_search.config.composing import configs_folder
from evogym_search.user_code import is_reference

# Any other text that reads as a reference to code is taken for one.
_PLAIN_KEYS = {*PATH_KEYS, "item", "task.id", "render.output_dir"} - {"task.file"}
_OUR_PARTS = re.compile(r"evogym_search\.(bodies|controllers|strategies)\b")


@cache
def _shipped_targets() -> set[str]:
    texts = (path.read_text(encoding="utf-8") for path in configs_folder().rglob("*.yaml"))
    return {target for text in texts for target in re.findall(r"_target_: ([\w.]+)", text)}


def _loaded(reference: str) -> object:
    module, _, name = reference.rpartition(".")
    is_ours = module.partition(".")[0] == "evogym_search"
    return getattr(sys.modules.get(module), name, None) if is_ours else None


def _is_built_in(reference: str) -> bool:
    """What our configs name, or any class of our parts' packages, under any of its names."""
    found, shipped = _loaded(reference), _shipped_targets()
    if isinstance(found, type):
        return bool(_OUR_PARTS.match(found.__module__))
    return reference in shipped or (found is not None and found in map(_loaded, shipped))


def _named_code(settings: Any, key: str = "") -> Iterator[str]:
    if isinstance(settings, dict):
        for name, value in settings.items():
            yield from _named_code(value, f"{key}.{name}" if key else str(name))
    elif isinstance(settings, list):
        for value in settings:
            yield from _named_code(value, key)
    elif settings is None or key in _PLAIN_KEYS:
        return
    elif key.startswith("code_sha256."):
        yield key.removeprefix("code_sha256.")
    elif key == "task.file" or (is_reference(settings) and not _is_built_in(settings)):
        yield str(settings)


def named_code(settings: Any) -> list[str]:
    """The Python files and importable names, among nested settings, that are not built in."""
    return sorted({re.sub(r"(?<=\.py):\w+$", "", code) for code in _named_code(settings)})


def _asked_for(settings: Any) -> set[str]:
    """As a run saves it. A file that is gone would be looked for in the run's folder."""
    code = named_code(settings)
    files = (Path(name).expanduser().resolve() for name in code if name.endswith(".py"))
    return {n for n in code if not n.endswith(".py")} | {str(f) for f in files if f.is_file()}


def refuse_code(settings: Any, remedy: str, command: Any = None) -> None:
    """What the user's own settings, `command`, name too is no stranger's."""
    if code := sorted(set(named_code(settings)) - _asked_for(command)):
        raise InputError(f"this would run {', '.join(code)}. {remedy}")


def announce_code(settings: Any) -> None:
    """For `resume`, which is the user's word that a run is trusted."""
    if code := named_code(settings):
        logging.getLogger("evogym_search").warning("Resuming runs this code: %s", ", ".join(code))


def refuse_interpolation(settings: Any, source: object) -> None:
    """A run saves none, and one could read one way now and another when it is used."""
    if "${" in json.dumps(settings, default=str):
        raise InputError(f"{source} holds an interpolation. Undo any edits to it.")
