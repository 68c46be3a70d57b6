"""The command line's work as functions, for notebooks and scripts.

Settings are keywords: `strategy="map_elites"` chooses, and `strategy__bins=4` or
`cases={"starts": 4}` sets. A function or class defined at top level may stand for FILE.py:name.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from evogym_search import trees
from evogym_search.config import parse_config
from evogym_search.config.composing import compose, nested, split_choices
from evogym_search.config.training import refuse_search_settings
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.individuals import find_individual
from evogym_search.files.population import Population, as_bodies, load_population
from evogym_search.files.recipes import saved_recipe
from evogym_search.run import importing, rescoring, searching, training
from evogym_search.run.searching import Caller, Run


def search(**settings: Any) -> Run:
    """Runs a search into `run_dir`, or continues the one there if its settings are the same.

    On several hosts, only process 0 gets a result.
    """
    sources = nested({"start_from": settings.pop("start_from")}) if "start_from" in settings else {}
    choices, others = split_choices(settings)
    others |= sources  # which, unlike other paths, may be a list
    config = parse_config(compose(choices, "config", others, saved_recipe(others)), others)
    return searching.start(config, Caller())  # type: ignore[return-value]


def resume(folder: str | Path, **changes: Any) -> Run:
    """Continues a run. Budgets count from its start, and those given replace all earlier ones."""
    return searching.resume(Path(folder), nested(changes), Caller())  # type: ignore[return-value]


def evaluate_champion(
    champion: Champion | str | Path, /, *, trust_code: bool = False, **changes: Any
) -> Champion:
    """The same robot with the scores and actions of new episodes, on any task or physics.

    A champion with a controller or a task of a user's own needs `trust_code`, since that is run.
    """
    champion = champion if isinstance(champion, Champion) else load_champion(champion)
    return rescoring.rescore(champion, *split_choices(changes), trust_code)


def load_individual(run: str | Path, id: int, *, trust_code: bool = False) -> Champion:
    """Any robot of a run whose controller was kept, scored and recorded as a champion is.

    Its controller is run, so one of a user's own needs `trust_code`.
    """
    return rescoring.replay(Path(run), find_individual(Path(run), id), trust_code)


def import_policy(weights: str | Path | Mapping[str, Any], /, **settings: Any) -> Champion:
    """A Stable-Baselines3 MlpPolicy, scored and recorded as a champion. Nothing is unpickled.

    Args:
        weights: the policy's `state_dict()`, or an .npz of it. With VecNormalize, add `obs_mean`
            and `obs_var`.
        **settings: `robot` and `task`, and any other of `evogym-search import-policy`.
    """
    return importing.import_policy(weights, *split_choices(settings))


def train_controllers(bodies: ArrayLike | str | Path, **settings: Any) -> Path:
    """Trains a controller for each of (N, H, W) bodies, or of those that `load_population` reads.

    Returns the path of the table. `load_population` on its folder gives the controllers.
    """
    is_path = isinstance(bodies, str | Path)
    population = (
        load_population(str(bodies)) if is_path else Population(as_bodies(bodies, "bodies"))
    )
    choices, others = split_choices(settings)
    keys = [word.partition("=")[0] for word in choices] + list(trees.flatten(others))
    refuse_search_settings(key.replace("/", ".") for key in keys)
    return training.train(population, [compose(choices, "train"), others], lambda text: None)
