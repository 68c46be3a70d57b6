"""The latest few states of a search, each a versioned .npz."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax
import numpy as np

from evogym_physics import InputError, storage
from evogym_search.archives import read_archive, write_archive
from evogym_search.config import BUDGETS, CHANGEABLE, first_difference, parse_config
from evogym_search.run.experiment import Experiment
from evogym_search.run.state import SearchState

CHECKPOINT_VERSION = 1
CHECKPOINTS_FOLDER = "checkpoints"
KEPT = 3


def _newest_first(run: Path) -> list[Path]:
    return sorted((run / CHECKPOINTS_FOLDER).glob("generation_*.npz"), reverse=True)


def _strategy_state(experiment: Experiment) -> dict[str, Any]:
    saved = experiment.strategy.save()
    if not isinstance(saved, dict):
        raise InputError(f"the strategy's `save` gave a {type(saved).__name__}. Give a dict.")

    def as_array(path: Any, leaf: Any) -> np.ndarray:
        with suppress(TypeError, ValueError):
            if not (array := np.asarray(leaf)).dtype.hasobject:
                return array
        raise InputError(
            f"the strategy's `save` gave what is no array at {jax.tree_util.keystr(path)}."
            " Give numbers, arrays or text, such as from json.dumps: a checkpoint holds no pickles."
        )

    return jax.tree.map_with_path(as_array, saved, is_leaf=lambda node: type(node) in (list, tuple))


def save_checkpoint(run: Path, experiment: Experiment, state: SearchState) -> None:
    path = run / CHECKPOINTS_FOLDER / f"generation_{state.generations:010d}.npz"
    polisher = experiment.polisher
    content = {
        "config": json.dumps(asdict(experiment.config)),
        "state": vars(state),
        "strategy": _strategy_state(experiment),
        "polish": polisher and polisher.save(),
    }
    write_archive(path, content, CHECKPOINT_VERSION)
    # Newer names can only be damaged files that a resume passed over: they must not count.
    for old in [other for other in _newest_first(run) if other <= path][KEPT:]:
        old.unlink()


def _restore(path: Path, experiment: Experiment) -> SearchState:
    saved, config = read_archive(path, CHECKPOINT_VERSION), asdict(experiment.config)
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
    experiment.strategy.load(saved.get("strategy", {}))
    if experiment.polisher and settings["polish"] == config["polish"]:
        experiment.polisher.load(saved.get("polish"))
    return state


def load_checkpoint(run: Path, experiment: Experiment) -> SearchState | None:
    """The newest that can be read, or None if none was ever written. It loads the strategy too."""
    paths = _newest_first(run)
    for path in paths:
        try:
            return _restore(path, experiment)
        except storage.DamagedFileError:
            logging.getLogger("evogym_search").warning("%s is damaged: trying an older one.", path)
    if paths:
        raise InputError(f"every checkpoint in {run} is damaged. Restore one, or start a new run.")
    return None
