"""Whether using a run would run code, or read files, that it names."""

import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from evogym_physics import InputError
from evogym_search.config import PATH_KEYS, parse_config
from evogym_search.config.composing import configs_folder
from evogym_search.files import names
from evogym_search.files.folder import load_settings
from evogym_search.user_code import is_reference

# Any other text that reads as a reference to code is taken for one.
_PLAIN_KEYS = {*PATH_KEYS, "item", "task.id", "render.output_dir"} - {"task.file"}


def _loaded(reference: str) -> object:
    """What one of our own names stands for. It imports nothing."""
    module, _, name = reference.rpartition(".")
    is_ours = module.partition(".")[0] == "evogym_search"
    return getattr(sys.modules.get(module), name, None) if is_ours else None


@cache
def _shipped_targets() -> set[str]:
    texts = (path.read_text(encoding="utf-8") for path in configs_folder().rglob("*.yaml"))
    return {target for text in texts for target in re.findall(r"_target_: ([\w.]+)", text)}


def _is_shipped(target: str) -> bool:
    """Under any of its names."""
    found, shipped = _loaded(target), _shipped_targets()
    return target in shipped or (found is not None and any(found is _loaded(t) for t in shipped))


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
    elif key.endswith("._target_") and _is_shipped(str(settings)):
        return
    elif key == "task.file" or is_reference(settings):
        yield str(settings)


def refuse_code(settings: dict[str, Any], remedy: str) -> None:
    if (code := next(_named_code(settings), None)) is not None:
        raise InputError(f"this would run {code}, and the studio runs no such code. {remedy}")


def saved_settings(run: Path) -> dict[str, Any]:
    """Refuses any that could read otherwise later, or whose inputs would be read from elsewhere."""
    settings = load_settings(run / names.CONFIG)
    if "${" in json.dumps(settings, default=str):
        raise InputError(f"{run / names.CONFIG} holds an interpolation. Undo any edits to it.")
    config = parse_config(settings)
    has_inputs = config.robot or config.world or config.start_from or config.cases.bodies
    if has_inputs and not (run / names.INPUTS).exists():
        raise InputError(f"{run} lacks {names.INPUTS}, the copy of its inputs. Restore it.")
    return settings
