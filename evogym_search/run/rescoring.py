"""A saved robot's controller, run again: on its own task and physics, or on others."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.config import Config, parse_config, trust
from evogym_search.config.composing import compose
from evogym_search.controllers import SENSING, Controller
from evogym_search.experiment.scoring import build_controller, build_scorer
from evogym_search.experiment.tasks import build_task
from evogym_search.files import names
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.folder import load_settings
from evogym_search.files.individuals import Individual, not_kept
from evogym_search.files.inputs import Inputs, Robot, saved_inputs
from evogym_search.genes import Values
from evogym_search.run.final import record_champion
from evogym_search.user_code import errors_blamed_on

_OF_THE_TASK = "world", "spawn", "episode_steps", "reward", "item"
SETTINGS = (
    "task",
    *_OF_THE_TASK,
    "allow_slopes",
    "physics",
    "guard",
    "max_sink_depth",
    "seed",
    "backend",
    "precision",
    "champion",
)


class Entrant(NamedTuple):
    """Any robot of a run, with as much of a `Champion` as it takes to run it again."""

    id: int
    generation: int
    body: np.ndarray
    connections: np.ndarray
    controller: dict[str, Any]
    params: Values
    world: ep.EvoWorld | None  # the user's
    spawn: np.ndarray | None  # None leaves it to the settings
    config: dict[str, Any]


def entrant(folder: Path, individual: Individual) -> Entrant:
    if not individual.params:
        raise ep.InputError(f"{not_kept(individual)} `render` draws its body.")
    settings = load_settings(folder / names.CONFIG)
    trust.refuse_interpolation(settings, folder / names.CONFIG)
    config = parse_config(settings)
    inputs, body = saved_inputs(folder, config), individual.body
    given, links = inputs.robot, ep.get_full_connectivity(body)
    if given is None and (drawn := inputs.world and inputs.world.get_robot()):
        given = Robot(drawn.get_structure(), drawn.get_connections())
    if given and np.array_equal(given.body, body):
        links = given.connections
    identity = individual.id, individual.generation
    controller = config.controller, individual.params
    return Entrant(*identity, body, links, *controller, inputs.world, None, settings)


def _configs(
    champion: Champion | Entrant, choices: list[str], changes: dict[str, Any]
) -> tuple[Config, Config]:
    """The run's, with the built-in fitness and cases; and the same with the changes."""
    groups = {word.partition("=")[0].partition(".")[0] for word in choices}
    if others := sorted({*groups, *changes} - set(SETTINGS)):
        raise ep.InputError(
            f"evaluate cannot change {others[0]}. It can change {', '.join(SETTINGS)}."
        )
    saved: dict[str, Any] = champion.config | {"fitness": None, "backend": "auto"}
    cases = parse_config(saved).cases
    saved["cases"] = {"jitter": cases.jitter, "noise": cases.noise}
    # A robot that was drawn in the world may have given the spawn.
    if saved.get("world") and champion.spawn is not None:
        saved["spawn"] = champion.spawn.tolist()
    original = parse_config(saved)
    composed = compose(choices) if choices else {}
    saved |= {group: composed[group] for group in groups}
    saved |= dict.fromkeys(_OF_THE_TASK if "task" in groups else ["spawn"] * ("world" in changes))
    config = parse_config(saved, changes)
    config.precision = ep.choose_precision(config.precision)
    return original, config


def task_and_controller(
    champion: Champion | Entrant, trust_code: bool
) -> tuple[ep.Task, Controller]:
    """Those that it evolved with. They are all of a saved robot's code that is ever run."""
    config = _configs(champion, [], {})[0]
    if not trust_code:
        trust.refuse_code(
            {"task": {"file": config.task.file}, "controller": champion.controller},
            "If you trust it, add --trust-code, or trust_code=True in Python.",
        )
    robot = Robot(champion.body, champion.connections)
    task = build_task(config, Inputs(robot, champion.world if config.world else None))[0]
    return task, build_controller(champion.controller, task)


def rescore(
    champion: Champion | Entrant, choices: list[str], changes: dict[str, Any], trust_code: bool
) -> Champion:
    """`choices` are Hydra's, such as physics=stiction."""
    original, config = _configs(champion, choices, changes)
    robot = Robot(champion.body, champion.connections)
    inputs = Inputs(robot, champion.world if config.world else None)
    if config.world and "world" in changes:
        inputs = Inputs(robot, ep.EvoWorld.from_json(config.world))
    with ep.use_precision(config.exact_precision), errors_blamed_on(original.code_sha256 or {}):
        # The controller goes on reading the observation that it evolved with.
        own_task, controller = task_and_controller(champion, trust_code)
        task = build_task(config, inputs)[0]
        lacks = (own_task.item and not task.item) or own_task.memory not in (None, task.memory)
        if lacks and isinstance(controller, SENSING):
            raise ep.InputError(
                f"this controller senses the item or the goals of {own_task.id}, which {task.id}"
                " lacks. Choose a task that has them."
            )
        scorer = build_scorer(config, inputs, task, robot, controller)
        config.controller = champion.controller
        identity = champion.id, champion.generation
        return record_champion(
            scorer, champion.body, champion.params, identity, champion.generation
        )


def replay(
    folder: Path, individual: Individual, trust_code: bool, held_out: int | None = None
) -> Champion:
    """With the scores and actions of the standard episode. The champion's own are stored."""
    if (folder / names.CHAMPION).exists() and (stored := load_champion(folder)).id == individual.id:
        return stored
    changes = {} if held_out is None else {"champion": {"held_out": held_out}}
    return rescore(entrant(folder, individual), [], changes, trust_code)
