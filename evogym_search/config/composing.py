"""From the `configs` folder and a user's settings to one nested dict."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import numpy as np
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import evogym_physics as ep
from evogym_search.config import PATH_KEYS
from evogym_search.config.first_defaults import dotted, first_defaults, needs_first_defaults
from evogym_search.config.yaml_files import hydra_reading_our_way
from evogym_search.user_code import is_reference, load_function

PARTS = "body", "controller", "strategy"
GROUPS = *PARTS, "learner", "recipe", "task", "physics", "render", "protocol", "experiment"
_HYDRA_VALUE = re.compile(r"\$\{hydra[:.]([\w.]+)\}")


def configs_folder() -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def quoted(text: str) -> str:
    """For paths, whose spaces, brackets and accents Hydra's grammar would refuse."""
    return "'" + text.rstrip("\\").replace("'", "\\'") + "'"


def choice_overrides(group: str, option: str) -> list[str]:
    """Besides a config's name, a task may be FILE.py, and a part FILE.py:Class."""
    if option in ("null", "None", "") and group not in ("experiment", "learner"):
        raise ep.InputError(f"{group} cannot be empty. `evogym-search --help` lists the choices.")
    if group == "task" and option.endswith(".py"):
        return [f"task.file={quoted(option)}"]
    if group in PARTS and (option.endswith(".py") or is_reference(option)):
        return [f"{group}=custom", f"{group}._target_={quoted(option)}"]
    return [f"{group}={option}"]


@contextmanager
def hydra_errors_explained() -> Iterator[None]:
    try:
        with hydra_reading_our_way():
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        missing = getattr(error, "missing_cfg_file", None) or ""
        if missing.startswith("task/"):
            ep.get_task(missing.removeprefix("task/"))  # raises, with a suggestion
        first, *_ = str(error).strip().splitlines()
        message = f"{first.rstrip('.')}. `evogym-search --help` lists the settings."
        if missing.startswith("hydra/launcher/"):
            message = (
                f"there is no {missing}. Install evogym-search[sweep] or evogym-search[slurm]."
            )
        elif isinstance(error, MissingConfigException) and error.options:
            message = (
                f"there is no {missing.replace('/', '=')}. Use one of {', '.join(error.options)}."
            )
        raise ep.InputError(message) from None


def _with_hydra_values(settings: Any, own: Any) -> Any:
    """Fills in `${hydra:...}`. Other interpolations wait for later layers, when Hydra is gone."""

    def value(match: re.Match[str]) -> Any:
        # A job has no number while its sweep is being checked, and a single run never has.
        found = OmegaConf.select(own, match[1], default=0 if match[1] == "job.num" else None)
        if found is None:
            raise ep.InputError(f"{match[0]} has no value before a run starts. Write it out.")
        return found

    if isinstance(settings, dict):
        return {key: _with_hydra_values(entry, own) for key, entry in settings.items()}
    if isinstance(settings, list):
        return [_with_hydra_values(entry, own) for entry in settings]
    if not isinstance(settings, str):
        return settings
    whole = _HYDRA_VALUE.fullmatch(settings)
    return value(whole) if whole else _HYDRA_VALUE.sub(lambda part: str(value(part)), settings)


def with_choices(composed: DictConfig, choices: Mapping[str, Any]) -> dict[str, Any]:
    settings: Any = OmegaConf.to_container(composed)
    own = composed.hydra if settings.pop("hydra", None) else HydraConfig.get()
    settings = _with_hydra_values(settings, own)
    return settings | {"choices": {g: choices[g] for g in GROUPS if choices.get(g)}}


def by_key(words: list[str]) -> dict[str, Any]:
    pairs = (word.lstrip("+~").partition("=") for word in words)
    return {key: value.strip("'\"") for key, _, value in pairs}


def is_for_first_defaults(command: Mapping[str, Any], saved_recipe: str | None) -> bool:
    def todays(task: str) -> dict[str, Any]:
        return _composed([f"task={task}"], "config", has_first_defaults=False)

    return needs_first_defaults(command, todays, saved_recipe)


def compose(
    overrides: list[str],
    name: str = "config",
    others: Mapping[str, Any] | None = None,
    saved_recipe: str | None = None,
) -> dict[str, Any]:
    """Leaves a Hydra application of the caller's as it was.

    `others` are nested settings that the caller will lay over these. They only choose the defaults.
    """
    command = by_key(overrides) | dotted(others or {})
    is_first = name != "config" or is_for_first_defaults(command, saved_recipe)
    return _composed(overrides, name, is_first)


def _composed(overrides: list[str], name: str, has_first_defaults: bool) -> dict[str, Any]:
    callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with (
            hydra_errors_explained(),
            first_defaults(has_first_defaults),
            hydra.initialize_config_dir(str(configs_folder()), version_base="1.3"),
        ):
            composed = hydra.compose(name, overrides, return_hydra_config=True)
    finally:
        GlobalHydra.instance().hydra = callers
    return with_choices(composed, composed.hydra.runtime.choices)


def parse_overrides(overrides: list[str]) -> dict[str, Any]:
    """The key=value words after a subcommand, as a nested dict."""
    settings = OmegaConf.create()
    for override in overrides:
        if "=" not in override.strip("="):
            raise ep.InputError(f"{override!r} is not a setting. Write it as key=value.")
        try:
            settings.merge_with_dotlist([override.lstrip("+")])
        except (OmegaConfBaseException, yaml.YAMLError):
            raise ep.InputError(f"cannot read the setting {override!r}. Check its value.") from None
    return {str(key): value for key, value in OmegaConf.to_container(settings).items()}  # type: ignore[union-attr]


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(f"{key}.{name}", entry) for name, entry in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(key, entry) for entry in value]
    if isinstance(value, np.generic | Path):
        return value.item() if isinstance(value, np.generic) else str(value)
    if callable(value):
        reference = f"{value.__module__}.{getattr(value, '__qualname__', '')}"
        if (
            "<" in reference
            or not is_reference(reference)
            or load_function(key, reference) is not value
        ):
            raise ep.InputError(
                f"{key} must be saved by name. Define it with a top-level def or class."
            )
        return reference
    if not isinstance(value, str | int | float | None):
        raise ep.InputError(f"{key} is a {type(value).__name__}. Give a name, a number or a path.")
    return value


def nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Python's keywords as plain settings. `a__b=1` and `a={"b": 1}` are both `a.b=1`."""
    tree = OmegaConf.create()
    for name, value in settings.items():
        key = name.replace("__", ".")
        OmegaConf.update(tree, key, _plain(key, value))
    return OmegaConf.to_container(tree)  # type: ignore[return-value]


def split_choices(settings: Mapping[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """Python's keywords as Hydra's choices of group options, and the other settings."""
    chosen = {g: v for g, v in settings.items() if g in GROUPS and not isinstance(v, dict)}
    for key, value in settings.items():
        if key in (*chosen, *PATH_KEYS) and isinstance(value, list | tuple | np.ndarray):
            raise ep.InputError(
                f"{key} takes a name or a path. Save a body with np.save, and give robot=FILE."
            )
    words = [w for g, option in chosen.items() for w in choice_overrides(g, str(_plain(g, option)))]
    return words, nested({name: value for name, value in settings.items() if name not in chosen})
