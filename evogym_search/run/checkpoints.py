"""Saving all that a search needs to go on, and taking it back."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax
import numpy as np

from evogym_physics import InputError, storage
from evogym_search.config import BUDGETS, CHANGEABLE, first_difference, parse_config
from evogym_search.experiment.assembly import Experiment
from evogym_search.files.checkpoints import CHECKPOINT_VERSION, newest_first, write_checkpoint
from evogym_search.files.npz import read_tree
from evogym_search.run.state import SearchState


def _strategy_state(experiment: Experiment) -> dict[str, Any]:
    saved = experiment.strategy.save()
    if not isinstance(saved, dict):
        raise InputError(f"the strategy's `save` gave a {type(saved).__name__}. Give a dict.")

    def as_array(path: Any, leaf: Any) -> np.ndarray:
        with suppress(TypeError, ValueError):
            if not (array := np.array(leaf)).dtype.hasobject:
                return array
        raise InputError(
            f"the strategy's `save` gave what is no array at {jax.tree_util.keystr(path)}."
            " Give numbers, arrays or text, such as from json.dumps: a checkpoint holds no pickles."
        )

    return jax.tree.map_with_path(as_array, saved, is_leaf=lambda node: type(node) in (list, tuple))


def checkpoint_of(experiment: Experiment, state: SearchState) -> dict[str, Any]:
    """All but the learner's state. Before its first `tell`, a strategy has none."""
    return {
        "config": json.dumps(asdict(experiment.config)),
        "state": dict(vars(state)),
        "strategy": _strategy_state(experiment) if strategy_was_told(experiment, state) else None,
        "polish": experiment.polisher and experiment.polisher.tuner.save(),
        "race": experiment.race and experiment.race.save(),
    }


def strategy_was_told(experiment: Experiment, state: SearchState) -> bool:
    """Whether the strategy has had a generation. A race may take the whole run."""
    return experiment.race.has_watched if experiment.race else state.generations > 0


def save_lesson(run: Path, experiment: Experiment, before: dict[str, Any], seconds: float) -> None:
    """The checkpoint from `before` a generation, with the learner as it is so many seconds in."""
    state = before["state"] | {"lesson_seconds": seconds}
    learner = experiment.learner and experiment.learner.save()
    write_checkpoint(run, state["generations"], before | {"state": state, "learner": learner})


def save_checkpoint(run: Path, experiment: Experiment, state: SearchState) -> None:
    save_lesson(run, experiment, checkpoint_of(experiment, state), 0.0)


def _restore(path: Path, experiment: Experiment) -> SearchState:
    saved, config = read_tree(path, CHECKPOINT_VERSION), asdict(experiment.config)
    try:
        settings, state = json.loads(str(saved["config"])), SearchState.restored(saved["state"])
    except (KeyError, TypeError, ValueError):
        raise storage.DamagedFileError(f"{path} is not a checkpoint.") from None
    settings = asdict(parse_config(settings))  # with the defaults of keys that came later
    if key := first_difference(settings, config, CHANGEABLE):
        raise InputError(
            f"{path} was written with another {key}. Undo the edit, or start a new run."
        )
    if any(settings[budget] != config[budget] for budget in BUDGETS):
        state.idle_generations = 0
    if experiment.race:
        experiment.race.load(saved["race"])
    if strategy_was_told(experiment, state):
        experiment.strategy.load(saved.get("strategy", {}))
    if experiment.polisher and settings["polish"] == config["polish"]:
        experiment.polisher.tuner.load(saved.get("polish"))
    if experiment.learner:
        experiment.learner.load(saved.get("learner", {}))
    return state


def load_checkpoint(run: Path, experiment: Experiment) -> SearchState | None:
    """The newest that can be read, or None if none was ever written. It loads the strategy too."""
    paths = newest_first(run)
    for path in paths:
        try:
            return _restore(path, experiment)
        except storage.DamagedFileError:
            logging.getLogger("evogym_search").warning("%s is damaged: trying an older one.", path)
    if paths:
        raise InputError(f"every checkpoint in {run} is damaged. Restore one, or start a new run.")
    return None
