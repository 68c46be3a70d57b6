"""evogym-search [settings], and evogym-search resume"""

import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.cli import exits
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.cli.overrides import parse_overrides
from evogym_search.config import BUDGETS, Config, parse_config
from evogym_search.run import folder as run_folder
from evogym_search.run.budget import budget_met
from evogym_search.run.champion import Champion
from evogym_search.run.experiment import Experiment, build_experiment
from evogym_search.run.loop import INTERRUPTED, initial_state, restored_state, search
from evogym_search.run.results import GIF_FILE, HELD_OUT_DRAWS, write_results
from evogym_search.run.state import SearchState
from evogym_search.tasks import read_inputs
from evogym_search.user_code import errors_blamed_on, file_digest

# Any other key would change what the saved population means.
_CHANGEABLE = (*BUDGETS, "backend", "checkpoint_seconds", "log_individuals", "render")


def _announce(experiment: Experiment, folder: Path) -> None:
    config = experiment.config
    backend, reason = experiment.backend
    budgets = [f"{key}={value}" for key in BUDGETS if (value := getattr(config, key)) is not None]
    task = experiment.task
    placing = f" (spawn {list(task.spawn)}, item {task.item})" if config.world else ""
    print(
        f"{task.id}{placing}: {config.population} robots a generation until"
        f" {' or '.join(budgets)}, on the {backend} backend ({reason})"
        f" in {config.precision}. Writing to {folder}",
        flush=True,
    )


def _tell_outcome(champion: Champion, state: SearchState, reason: str, folder: Path) -> None:
    ending = f", and finished in {champion.steps} steps" if champion.finished else ""
    print(
        f"Stopped ({reason}) after {state.generations} generations, {state.episodes:,} episodes"
        f" and {state.env_steps:,} steps, in {state.seconds:.0f} s.\n"
        f"The champion earned a reward of {champion.reward:.4f}{ending}:\n"
    )
    if np.isfinite(champion.held_out_reward):
        print(
            "That was on its own draw of a random task."
            f" On {HELD_OUT_DRAWS} fresh draws it averages {champion.held_out_reward:.4f}.\n"
        )
    for row in champion.body:
        print("   ", *(".RSHVFC"[code] for code in row))
    print(
        f"\nWatch it:  {folder / GIF_FILE}\n"
        f"Go on:     evogym-search resume {shlex.quote(str(folder))}"
        + ("" if reason == INTERRUPTED else f" generations={2 * state.generations}")
    )


def _search_and_report(experiment: Experiment, state: SearchState, folder: Path) -> int:
    _announce(experiment, folder)
    state, reason = search(experiment, state, folder)
    champion = write_results(experiment, state, reason, folder)
    if champion is None:
        print(
            f"No episode succeeded, so there is no champion. The status column of"
            f" {folder / 'individuals.csv'} says why; check the physics settings and the spawn.",
            file=sys.stderr,
        )
        return exits.FAILED
    _tell_outcome(champion, state, reason, folder)
    if reason == INTERRUPTED:
        raise KeyboardInterrupt  # which also ends a sweep
    return 0


def _start_run(config: Config) -> int:
    for key in ("run_dir", "robot", "world"):
        setattr(config, key, (path := getattr(config, key)) and str(Path(path).expanduser()))
    if config.task.file:
        config.task.file = str(Path(config.task.file).expanduser().resolve())
        config.task.file_sha256 = file_digest(config.task.file)
    config.precision = ep.choose_precision(config.precision)
    inputs = read_inputs(config.robot, config.world)
    with ep.use_precision(config.precision), errors_blamed_on(config.task.file):
        experiment = build_experiment(config, inputs)
        folder = run_folder.new_folder(config.run_dir, experiment.task.id)
        with run_folder.held(folder):
            config.run_dir = str(folder)
            run_folder.save_inputs(folder, inputs)
            run_folder.save_config(folder, config)
            return _search_and_report(experiment, initial_state(experiment), folder)


def start(arguments: list[str]) -> int:
    return for_each_config(arguments, _start_run)


def resume(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search resume",
        description="Continues a run from its newest checkpoint. Budgets count from the start of"
        " the run, and those given here replace all of its earlier ones.",
    )
    parser.add_argument("run", type=Path, help="the run folder")
    parser.add_argument("settings", nargs="*", help=f"key=value, for {', '.join(_CHANGEABLE)}")
    given = parser.parse_args(arguments)
    folder, changes = given.run, parse_overrides(given.settings)
    saved = run_folder.load_saved_config(folder)
    for key in changes:
        if key not in _CHANGEABLE and changes[key] != saved.get(key):
            raise ep.InputError(
                f"resume cannot change {key}. It can change {', '.join(_CHANGEABLE)};"
                " for anything else, start a new run."
            )
    if any(key in BUDGETS for key in changes):
        saved |= dict.fromkeys(BUDGETS)
    config = parse_config(saved, changes)

    with (
        ep.use_precision(config.precision),
        errors_blamed_on(config.task.file),
        run_folder.held(folder),
    ):
        experiment = build_experiment(config, run_folder.load_saved_inputs(folder, config))
        state = restored_state(experiment, folder)
        if reason := budget_met(config, state):
            print(f"The run has already met {reason}={getattr(config, reason)}: raise it to go on.")
            if (folder / GIF_FILE).exists():  # the last of the results to be written
                return 0
        else:
            run_folder.save_config(folder, config)
        return _search_and_report(experiment, state, folder)
