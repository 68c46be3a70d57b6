"""config.yaml, as flat text: `{"strategy.tournament": "3"}`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from evogym_physics import InputError
from evogym_physics.storage import check_version
from evogym_search.config import CONFIG_VERSION, LATER_PHYSICS, Founders, RaceChoice
from evogym_search.config.yaml_files import yaml_errors_explained, yaml_text
from evogym_search.evaluation import MAX_SINK_DEPTH
from evogym_search.files.folder import check_not_cut
from evogym_search.files.tables import RESTORE

Settings = dict[str, str]

NULL = "null"
# A run that lacks these ran as their defaults do.
_ADDED_LATER = {"founders": asdict(Founders()), "race": asdict(RaceChoice()), "learner": None}
_KEYS_ADDED_LATER = {
    "physics": LATER_PHYSICS,
    "max_sink_depth": MAX_SINK_DEPTH,
    "shortcuts.gap_cost": 0,
}


def _spelled(value: Any) -> str:
    """As on the command line, and one way only, so that 110 and 110.0 are the same setting."""
    if value is None:
        return NULL
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{key}:{_spelled(value[key])}" for key in value)) + "}"
    return str(value)


def _flattened(mapping: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _spelled(value)


def read_settings(path: Path) -> Settings:
    text = yaml_text(path)
    with yaml_errors_explained(path):
        config = yaml.safe_load(text)
        settings = dict(_flattened(_ADDED_LATER | config)) if isinstance(config, dict) else {}
    if "format_version" not in settings:
        raise InputError(f"{path} has no format_version, so no run wrote it. Name a run's folder.")
    check_version(path, config["format_version"], CONFIG_VERSION, RESTORE)
    check_not_cut(path, config)
    if {settings.get(key, NULL) for key in ("task.id", "task.file")} == {NULL}:
        raise InputError(f"{path} has no task.id. {RESTORE}")
    return dict(_flattened(_KEYS_ADDED_LATER)) | settings
