"""From a configuration to a Task and, if the user gave one, a robot."""

import dataclasses
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_pair
from evogym_search.config import Config
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.user_code import errors_blamed_on, load_task_file

# The rewards that `reward=` can name, and the benchmark task that each is taken from.
REWARDS = {
    "walk": "Walker-v0",
    "climb": "Climber-v0",
    "jump": "Jumper-v0",
    "flip": "Flipper-v0",
    "expand": "AreaMaximizer-v0",
    "shrink": "AreaMinimizer-v0",
    "widen": "WingspanMazimizer-v0",
    "heighten": "HeightMaximizer-v0",
    "carry": "Carrier-v0",
    "push": "Pusher-v0",
    "throw": "Thrower-v0",
}


def _base_task(config: Config) -> ep.Task:
    if not config.task.file:
        return ep.get_task(config.task.id)
    task = load_task_file(config.task.file)
    return dataclasses.replace(task, id=f"{task.id}-modified") if task.id in ep.TASK_IDS else task


def _reward_source(config: Config, task: ep.Task) -> ep.Task:
    if config.reward is None:
        return task
    if config.reward not in REWARDS:
        raise ep.InputError(f"reward is {config.reward!r}. Use one of {', '.join(REWARDS)}.")
    return ep.get_task(REWARDS[config.reward])


def _item(config: Config, world: ep.EvoWorld, source: ep.Task) -> str | None:
    if config.item is not None or source.item is None:
        return config.item
    loose = [name for name, obj in world.objects.items() if ep.FIXED not in obj.grid]
    if source.item in loose or len(loose) == 1:
        return source.item if source.item in loose else loose[0]
    raise ep.InputError(
        f"this reward follows an item, and the world has {len(loose)} loose objects {loose}."
        " Name one with item=NAME, or choose another reward."
    )


def _free_spawn(world: ep.EvoWorld, grid: tuple[int, int]) -> tuple[int, int]:
    """Near the terrain's left end, on the lowest ground with room for the body: not on a wall."""
    rows, columns = grid
    is_taken = world.grid != ep.EMPTY
    first = int(np.argmax(is_taken.any(axis=0))) + 1
    ledges = []
    for x in range(first, first + 2 * columns):
        is_blocked = np.append(is_taken[:, x : x + columns].any(axis=1), np.zeros(rows, bool))
        above = np.flatnonzero(is_blocked) + 1
        ledges += [(int(y), x) for y in above if not is_blocked[y : y + rows].any()]
    y, x = min(ledges, default=(0, first))
    return x, y


def _without_robot(world: ep.EvoWorld, source: str) -> tuple[ep.EvoWorld, ep.WorldObject | None]:
    robots = [name for name, obj in world.objects.items() if ep.has_actuator(obj.grid)]
    if len(robots) > 1:
        raise ep.InputError(f"{source} holds several objects with actuators, {robots}. Keep one.")
    terrain = world.copy()
    return terrain, terrain.remove_object(robots[0]) if robots else None


def body_grid(config: Config, task: ep.Task, given: np.ndarray | None) -> tuple[int, int]:
    """`given` is a body of the user's, if there is any."""
    grid = config.body.get("grid")
    if grid is not None:
        grid = check_pair("body.grid", grid, "[rows,columns]", 1, ep.MAX_BODY_SIDE)
    if given is None:
        return grid or task.grid
    if grid not in (None, given.shape):
        raise ep.InputError(
            f"body.grid is {list(grid)}, but the robot has shape {given.shape}."
            " Leave body.grid out, or pad the robot with empty cells."
        )
    return given.shape[0], given.shape[1]


@lru_cache(maxsize=64)
def _lasting(task: ep.Task, steps: int) -> ep.Task:
    """One object for all runs of a process, which then share compilations."""
    return task if steps == task.max_steps else dataclasses.replace(task, max_steps=steps)


def build_task(config: Config, inputs: Inputs) -> tuple[ep.Task, Robot | None]:
    """A task that differs from the benchmark's gets another id, so that no score is mistaken."""
    task, robot = _base_task(config), inputs.robot
    source = _reward_source(config, task)
    changes: dict[str, Any] = {}
    if inputs.world is not None:
        terrain, drawn = _without_robot(inputs.world, str(config.world))
        if robot is None and drawn is not None:
            links = drawn.get_connections()
            body = ep.check_body(
                drawn.get_structure(), links, source=f"the robot in {config.world}"
            )
            robot = Robot(body, links)
        spawn = drawn.pos if drawn else _free_spawn(terrain, body_grid(config, task, inputs.a_body))
        changes |= {
            "world": terrain,
            "spawn": spawn,
            "allow_experimental_slopes": config.allow_slopes,
        }
    if config.task.file and config.reward is not None:
        changes["reward"] = source.reward
    elif not config.task.file and (inputs.world is not None or config.reward is not None):
        # A finish line belongs to its terrain and its reward.
        changes |= {name: getattr(source, name) for name in ("reward", "observation", "memory")}
        changes |= {"end_rules": ()}
    if changes or config.item is not None:
        changes["item"] = _item(config, changes.get("world", task.worlds[0]), source)
        changes["item"] = changes["item"] or (task.item if config.task.file else None)
    if config.spawn is not None:
        changes["spawn"] = check_pair("spawn", config.spawn, "[x,y]", 0, ep.MAX_WORLD_SIDE - 1)
    steps = config.episode_steps or task.max_steps
    if (changes or steps > task.max_steps) and task.id in ep.TASK_IDS:
        name = Path(config.world).stem if config.world else task.id
        changes["id"] = f"{name}-modified" if name in ep.TASK_IDS else name
    task = _lasting(dataclasses.replace(task, **changes) if changes else task, steps)

    try:
        task.check_fit(body_grid(config, task, inputs._replace(robot=robot).a_body))
        if config.task.file:
            with errors_blamed_on([config.task.file]):
                ep.check_task(task)
    except ep.InputError as error:
        files = [
            f for f in (config.robot, config.world, config.task.file) if f and f not in str(error)
        ]
        raise ep.InputError(f"{', '.join(files)}: {error}" if files else str(error)) from None
    return task, robot
