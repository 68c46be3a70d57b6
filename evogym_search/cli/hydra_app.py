"""Hydra's side of a search: composing the configuration, and sweeps."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import hydra
import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import evogym_physics as ep
import evogym_search
from evogym_search.cli.exits import exit_code
from evogym_search.config import Config, parse_config
from evogym_search.run.folder import DEFAULT_PARENT, check_unused

_PATH_KEYS = ("run_dir", "robot", "world", "task.file")


def _configs_folder() -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    package = Path(evogym_search.__file__).resolve().parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def _for_hydra(arguments: list[str]) -> list[str]:
    """Quotes paths, whose spaces, brackets and accents Hydra's grammar would refuse."""
    sweeps = [word for word in arguments if word in ("-m", "--multirun")]
    words = []
    for word in arguments:
        key, is_setting, value = word.partition("=")
        if key == "task" and value.endswith(".py"):
            key = "task.file"
        if key in _PATH_KEYS and is_setting and not value.strip("'\""):
            raise ep.InputError(f"{key} is empty. Give a path, or leave it out.")
        if key == "run_dir" and sweeps and value != "null":
            check_unused(Path(value.strip("'\"")).expanduser())  # before Hydra writes into it
        if key in _PATH_KEYS and is_setting and value != "null" and value[:1] not in "'\"":
            paths = value.split(",") if sweeps and key != "run_dir" else [value]
            escaped = (path.rstrip("\\").replace("'", "\\'") for path in paths)
            word = key + "=" + ",".join(f"'{path}'" for path in escaped)
        if word not in sweeps:
            words.append(word)
    return sweeps + words  # Python 3.11's argparse refuses a flag between two settings


def _explain(error: Exception) -> str:
    missing = getattr(error, "missing_cfg_file", None) or ""
    if isinstance(error, MissingConfigException) and missing.startswith("task/"):
        ep.get_task(missing.removeprefix("task/"))  # raises, with a suggestion
    first, *_ = str(error).strip().splitlines()
    if isinstance(error, MissingConfigException) and error.options:
        return f"there is no {missing.replace('/', '=')}. Use one of {', '.join(error.options)}."
    return f"{first.rstrip('.')}. `evogym-search --help` lists the settings."


def _sweep_folder(run_dir: str | None, started: str) -> str:
    folder = Path(run_dir).expanduser() if run_dir else DEFAULT_PARENT / f"sweep_{started}"
    return str(folder)


def for_each_config(arguments: list[str], job: Callable[[Config], int]) -> int:
    """Calls `job` for the configuration, or for each of a sweep. Returns the worst exit code."""
    codes = [0]

    @hydra.main(version_base="1.3", config_path=str(_configs_folder()), config_name="config")
    def compose_and_run(composed: DictConfig) -> None:
        settings: Any = OmegaConf.to_container(composed)
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            settings["run_dir"] = HydraConfig.get().runtime.output_dir
        # Caught here, so that a bad job does not stop the rest of a sweep.
        codes.append(exit_code(lambda: job(parse_config(settings))))

    OmegaConf.register_new_resolver("sweep_folder", _sweep_folder, replace=True)
    # Hydra reads sys.argv, and prints tracebacks of its own unless told to raise instead.
    with (
        mock.patch.object(sys, "argv", ["evogym-search", *_for_hydra(arguments)]),
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
    ):
        try:
            compose_and_run()
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise ep.InputError(_explain(error)) from None
    return max(codes)
