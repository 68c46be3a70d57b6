"""Hydra's side of the command line."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any
from unittest import mock

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.plugins.sweeper import Sweeper
from hydra.types import RunMode
from omegaconf import DictConfig

import evogym_physics as ep
from evogym_search.config import PATH_KEYS
from evogym_search.config.composing import (
    GROUPS,
    PARTS,
    choice_overrides,
    configs_folder,
    hydra_errors_explained,
    quoted,
    with_choices,
)

SWEEP_FLAGS = "-m", "--multirun"
_CODE_KEYS = "fitness", "valid", "cases.source"
_FLAGS_WITH_A_VALUE = (
    *("-cd", "--config-dir", "-cn", "--config-name", "-cp", "--config-path"),
    *("-c", "--cfg", "-p", "--package", "-i", "--info"),
)

Settings = dict[str, Any]


def _swept_values(key: str, value: str) -> list[str]:
    """A list of `start_from` is one value, unless its halves are paths with brackets in them."""
    values = value.split(",")
    if key != "start_from" or all(map(os.path.lexists, values)):
        return values
    return re.findall(r"(?:^|,)(\[[^\[\]]*\](?=,|$)|[^,]*)", value)


def _settings_for_hydra(word: str, is_sweep: bool) -> list[str]:
    key, _, value = word.partition("=")
    if key == "task" and value.endswith(".py"):
        key = "task.file"
    if key == "hydra.run.dir":
        raise ep.InputError("hydra.run.dir is not used. Give run_dir.")
    if key in PARTS and "," in value and ".py" in value:
        raise ep.InputError(f"to sweep over a {key} of yours, give it a file in a config folder.")
    if key in GROUPS and "," not in value:
        return choice_overrides(key, value)
    if key not in (*PATH_KEYS, *_CODE_KEYS) or "=" not in word:
        return [word]
    if not value.strip("'\""):
        raise ep.InputError(f"{key} is empty. Give a path, or leave it out.")
    if value[0] in "'\"":
        return [f"{key}={value}"]
    values = _swept_values(key, value) if is_sweep else [value]
    return [f"{key}=" + ",".join(v if v == "null" else quoted(v) for v in values)]


def split_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Python 3.11's argparse refuses a flag between two settings, so flags are moved first."""
    flags, settings, words = [], [], iter(arguments)
    for word in words:
        if word in _FLAGS_WITH_A_VALUE:
            flags += [word, *islice(words, 1)]
        elif word.startswith("-"):
            flags.append(word)
        else:
            settings.append(word)
    return flags, settings


def for_each_config(
    arguments: list[str],
    job: Callable[[Settings], Any],
    config_name: str = "config",
    before_launch: Callable[[list[Settings]], None] = lambda jobs: None,
) -> None:
    """Calls `job` with the settings, or with those of each job of a sweep, perhaps elsewhere."""

    def check_jobs(sweeper: Any, batch: Sequence[Sequence[str]]) -> None:
        """In place of the sweeper's own check, which composes every job and keeps none."""
        load = sweeper.hydra_context.config_loader.load_sweep_config
        configs = (load(sweeper.config, list(overrides)) for overrides in batch)
        before_launch([with_choices(config, config.hydra.runtime.choices) for config in configs])

    single: list[dict[str, Any]] = []

    @hydra.main(version_base="1.3", config_path=str(configs_folder()), config_name=config_name)
    def compose_and_run(composed: DictConfig) -> None:
        runtime = HydraConfig.get().runtime
        settings = with_choices(composed, runtime.choices)
        if HydraConfig.get().mode != RunMode.MULTIRUN:
            single.append(settings)  # run outside Hydra, which would add its own words to an error
        elif is_sweep:
            job(settings | {"run_dir": runtime.output_dir})
        else:
            raise ep.InputError("hydra.mode is MULTIRUN. Start a sweep with -m.")

    flags, settings = split_flags(arguments)
    is_sweep = bool(set(flags) & set(SWEEP_FLAGS))
    words = [new for word in settings for new in _settings_for_hydra(word, is_sweep)]
    # Hydra reads sys.argv, and prints tracebacks of its own unless told to raise instead.
    with (
        mock.patch.object(sys, "argv", ["evogym-search", *flags, *words]),
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        mock.patch.object(Sweeper, "validate_batch_is_legal", check_jobs),
        hydra_errors_explained(),
    ):
        compose_and_run()
    if single:
        job(single[0])
