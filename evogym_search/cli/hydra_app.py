"""Hydra's side of the command line."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from typing import Any
from unittest import mock

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.plugins.sweeper import Sweeper
from hydra.types import RunMode
from omegaconf import DictConfig

import evogym_physics as ep
from evogym_search.cli.slurm import submitting
from evogym_search.config import PATH_KEYS
from evogym_search.config.composing import (
    GROUPS,
    PARTS,
    by_key,
    choice_overrides,
    configs_folder,
    hydra_errors_explained,
    is_for_first_defaults,
    quoted,
    with_choices,
)
from evogym_search.config.first_defaults import first_defaults
from evogym_search.files.recipes import saved_recipe

SWEEP_FLAGS = "-m", "--multirun"
_CODE_KEYS = "fitness", "valid", "cases.source"
_ADDING_CONFIGS = "-cd", "--config-dir", "-cn", "--config-name"
_REPLACING_CONFIGS = "-cp", "--config-path"
_FLAGS_WITH_A_VALUE = (
    *(_ADDING_CONFIGS + _REPLACING_CONFIGS),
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


def _left_to_the_jobs(word: str) -> str:
    """Hydra tries each setting on the default choices, which may lack its key, but no swept one."""
    if not re.match(rf"\+*({'|'.join(GROUPS)})(\.[^=]+=.|=\{{)", word):
        return word
    key, _, value = word.partition("=")
    is_swept = OverridesParser.create().parse_override(word).is_sweep_override()
    return word if is_swept else f"{key}=choice({value})"


def _composed(sweeper: Any, job: list[str]) -> DictConfig:
    try:
        with hydra_errors_explained():
            return sweeper.hydra_context.config_loader.load_sweep_config(sweeper.config, job)
    except ep.InputError as error:
        raise ep.InputError(f"in the job {' '.join(job)}: {error}") from None


def _own_sweep(composed: DictConfig) -> dict[str, str]:
    return dict(composed.hydra.sweeper.get("params") or {})


def _with_presets_sweeps(sweeper: Any, jobs: list[list[str]]) -> list[list[str]]:
    """Hydra reads what a preset sweeps only if every job has that preset."""
    presets = [tuple(word for word in job if word.startswith("experiment=")) for job in jobs]
    sweeps = {preset: _own_sweep(_composed(sweeper, list(preset))) for preset in set(presets)}
    parser, expanded = OverridesParser.create(sweeper.hydra_context.config_loader), []
    for job, preset in zip(jobs, presets, strict=True):
        words = [f"{key}={values}" for key, values in sweeps[preset].items()] + job
        expanded += sweeper.split_arguments(parser.parse_overrides(words), None)[0]
    return expanded


def _refuse_lost_sweeps(job: list[str], composed: DictConfig) -> None:
    if lost := _own_sweep(composed).keys() - {word.partition("=")[0] for word in job}:
        raise ep.InputError(
            f"the job {' '.join(job)} has a config file that sweeps {', '.join(sorted(lost))}."
            " Move that sweep into the command, or into an experiment's file."
        )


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
    expands_presets: bool = True,
    has_first_defaults: bool = False,
) -> None:
    """Calls `job` with the settings, or with those of each job of a sweep, perhaps elsewhere."""

    def check_jobs(sweeper: Any, batch: list[list[str]]) -> None:
        """In place of the sweeper's own check, which composes every job and keeps none."""
        if expands_presets:
            batch[:] = _with_presets_sweeps(sweeper, batch)  # the sweeper launches this very list
        jobs = []
        for overrides in batch:
            composed = _composed(sweeper, overrides)
            if expands_presets:
                _refuse_lost_sweeps(overrides, composed)
            jobs.append(with_choices(composed, composed.hydra.runtime.choices))
        before_launch(jobs)
        if "submitit" in (launcher := sweeper.config.hydra.launcher)._target_:
            while_launching.enter_context(submitting(launcher))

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
    named = {flag.partition("=")[0] for flag in flags}
    has_first_defaults = named.isdisjoint(_REPLACING_CONFIGS) and (
        has_first_defaults
        or not named.isdisjoint(_ADDING_CONFIGS)
        or config_name != "config"
        or is_for_first_defaults(by_key(words), saved_recipe(by_key(settings)))
    )
    if is_sweep:
        with hydra_errors_explained():
            words = list(map(_left_to_the_jobs, words))
    # Hydra reads sys.argv, and prints tracebacks of its own unless told to raise instead.
    with (
        mock.patch.object(sys, "argv", ["evogym-search", *flags, *words]),
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        mock.patch.object(Sweeper, "validate_batch_is_legal", check_jobs),
        hydra_errors_explained(),
        first_defaults(has_first_defaults),
        ExitStack() as while_launching,
    ):
        compose_and_run()
    if single:
        job(single[0])
