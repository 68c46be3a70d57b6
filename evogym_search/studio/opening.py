"""Drawings made from tasks, files and runs."""

from contextlib import suppress
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_physics.tasks.scenes import load_scene
from evogym_search.config import Config, parse_config
from evogym_search.experiment.tasks import REWARDS, build_task
from evogym_search.files import names
from evogym_search.files.champion import Champion, is_champion, load_champion
from evogym_search.files.inputs import Robot, saved_inputs
from evogym_search.files.population import load_population
from evogym_search.studio.drawing import ROBOT, USUAL_TASK, Cell, Drawing, robot_at, shape_message
from evogym_search.studio.trust import saved_settings
from evogym_search.studio.wire import Message
from evogym_search.studio.world_files import read_world
from evogym_search.text import body_text

_MOST_BODIES = 500  # of a file with many, to choose from


def task_drawing(task_id: str) -> Drawing:
    task = ep.get_task(task_id)
    scene = load_scene(task.id)
    objects = list(scene.objects.values())
    return Drawing(objects=objects, size=scene.grid_size, spawn=task.spawn, task=task.id)


def _in_world(robot: Robot, world: ep.EvoWorld, spawn: Cell, config: Config) -> Drawing:
    placed = robot_at(spawn, *robot)
    placed.name = "champion" if ROBOT in world.objects else ROBOT
    task = REWARDS.get(config.reward or "", config.task.id)
    return Drawing(
        objects=[*world.objects.values(), placed],
        size=world.grid_size,
        spawn=spawn,
        mirror=config.cases.mirror,
        task=task if task in ep.TASK_IDS else USUAL_TASK,
        steps=config.episode_steps,
    )


def _with_links(body: np.ndarray, known: Robot | None) -> Robot:
    is_known = known is not None and np.array_equal(known.body, body)
    return known if known and is_known else Robot(body, ep.get_full_connectivity(body))


def _in_world_of(champion: Champion, body: np.ndarray) -> Drawing:
    robot = _with_links(body, Robot(champion.body, champion.connections))
    x, y = champion.spawn.tolist()
    return _in_world(robot, champion.world, (x, y), parse_config(champion.config))


def open_from_run(run: Path, body: np.ndarray) -> Message:
    """One of its bodies, in its world."""
    if (run / names.CHAMPION).exists():
        return {"drawing": _in_world_of(load_champion(run), body).as_message()}
    config = parse_config(saved_settings(run))
    if config.task.file:  # only its code knows the world
        return {"robot": shape_message(robot_at((0, 0), body, None))}
    task, given = build_task(config, saved_inputs(run, config))
    drawing = _in_world(_with_links(body, given), task.worlds[0], task.spawn, config)
    return {"drawing": drawing.as_message()}


def _is_world(path: Path) -> bool:
    start = ep.storage.read_start(path, 2**20).replace(b"\0", b"")  # which lets this see UTF-16
    return b'"objects"' in start and (b'"indices"' in start or b'"grid_width"' in start)


def open_file(path: Path) -> Message:
    """A `drawing`, a `robot` to put into the present one, or `bodies` to choose from."""
    if _is_world(path):
        return {"drawing": read_world(path).as_message()}
    if is_champion(path):
        champion = load_champion(path)
        return {"drawing": _in_world_of(champion, champion.body).as_message()}
    try:
        return {"robot": shape_message(robot_at((0, 0), *ep.load_robot(path)))}
    except ep.InputError:
        with suppress(ep.InputError):
            bodies = load_population(path).bodies
            texts = [body_text(body.tolist()) for body in bodies[:_MOST_BODIES]]
            return {"bodies": texts, "count": len(bodies)}
        raise
