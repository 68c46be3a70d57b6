"""evogym-search [settings], resume and train-controllers"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search.cli import outcome, sweeps
from evogym_search.cli.hydra_app import SWEEP_FLAGS, for_each_config
from evogym_search.config import CHANGEABLE, parse_config
from evogym_search.config.composing import parse_overrides
from evogym_search.config.training import refuse_search_settings
from evogym_search.files import names
from evogym_search.files.population import load_population
from evogym_search.run import searching, training

_CALLER = searching.Caller(outcome.say, is_requeued=True)  # by a job file, on exit code 130


def start(arguments: list[str]) -> int:
    if set(arguments) & set(SWEEP_FLAGS):
        return sweeps.start(arguments)
    codes = [0]

    def job(settings: dict[str, Any]) -> None:
        codes.append(outcome.tell_outcome(searching.start(parse_config(settings), _CALLER)))

    for_each_config(arguments, job)
    return codes[-1]


def resume(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search resume",
        description="Continues a run from its newest checkpoint, or all that is unfinished in a"
        " sweep or a train-controllers folder. Budgets count from the start of a run, and those"
        " given here replace all of its earlier ones.",
    )
    parser.add_argument("run", type=Path, help="the folder")
    parser.add_argument("settings", nargs="*", help=f"key=value, for {', '.join(CHANGEABLE)}")
    given = parser.parse_args(arguments)
    folder, for_hydra = given.run, [w for w in given.settings if w.lstrip("+").startswith("hydra")]
    if (folder / names.SWEEP).exists():
        changes = parse_overrides([word for word in given.settings if word not in for_hydra])
        return sweeps.resume(folder, for_hydra, changes)
    if (folder / names.TRAINING).exists():
        if given.settings:
            raise ep.InputError("a training resumes as it was. Leave the settings out.")
        outcome.say(f"Wrote {training.resume(folder, outcome.say)}")
        return 0
    return outcome.tell_outcome(searching.resume(folder, parse_overrides(given.settings), _CALLER))


def train_controllers(arguments: list[str]) -> int:
    def job(settings: dict[str, Any]) -> None:
        table = training.train(load_population(arguments[0]), [settings], outcome.say)
        outcome.say(f"Wrote {table}")

    if set(arguments) & {"-h", "--help"}:
        for_each_config(["--help"], job, "train")
    elif not arguments or ("=" in arguments[0] and not Path(arguments[0]).exists()):
        raise ep.InputError(
            "name the bodies first: train-controllers FILE_OR_FOLDER [key=value ...]."
        )
    elif set(arguments) & set(SWEEP_FLAGS):
        raise ep.InputError("train-controllers does not sweep. Run it once for each setting.")
    else:
        refuse_search_settings(w.lstrip("+").partition("=")[0] for w in arguments[1:])
        for_each_config(arguments[1:], job, "train")
    return 0
