"""Episodes to watch: a drawing under a simple gait, or a run's robot with its own actions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_physics.gym.episodes import CompiledEpisodes, DirectEpisodes
from evogym_physics.host.simulator import driven_cells
from evogym_search.checks import check_choice, check_number
from evogym_search.config import parse_config
from evogym_search.experiment.tasks import build_task
from evogym_search.files.champion import Champion
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.studio.drawing import Drawing, world_of
from evogym_search.studio.setting import as_robot, composed, setting_of

# The phase by which each column leads the one on its left, in radians; None is no motion.
GAITS = {"forward": -0.6, "backward": 0.6, "together": 0.0, "still": None}


class Episode(NamedTuple):
    """Ready for its first step."""

    task: ep.Task
    stepper: DirectEpisodes | CompiledEpisodes
    actions: Iterable[np.ndarray]
    length: int  # the most steps
    render: dict[str, Any]  # how its GIF looks
    step_seconds: float
    has_reward: bool = True
    flipped_in: int | None = None  # the width of a grid in which it is to be mirrored back


def _stepper(
    task: ep.Task, robot: Robot, constants: ep.PhysicsConstants, backend: str, precision: str
) -> DirectEpisodes | CompiledEpisodes:
    """Where it can, on the kernel directly, which compiles nothing."""
    if not task.worlds[0].objects:  # there would be nothing for a scan to see
        task = replace(task, observation=[ep.observations.velocity])
    stepper: DirectEpisodes | CompiledEpisodes
    has_slopes = task.allow_experimental_slopes and task.worlds[0].grid.max() > ep.CONTRACTILE
    if has_slopes or backend == "jax" or precision != "float64":
        options = {"constants": constants, "backend": backend, "precision": precision}
        stepper = CompiledEpisodes(task, robot.body, connections=robot.connections, **options)
    else:
        stepper = DirectEpisodes(task, *robot, task.max_steps, constants)
    stepper.reset(0)  # a random task's draw in a run's standard episode
    return stepper


def _step_seconds(constants: ep.PhysicsConstants) -> float:
    return float(constants.dt) * ep.constants.PHYSICS_UPDATES_PER_STEP


def trial(drawing: Drawing, gait: str, period: float) -> Episode:
    """Each actuator follows a sine of `period` steps, over the whole range of actions."""
    check_choice("the gait", gait, GAITS)
    check_number("the gait's period", period, 2, 1000)
    setting = setting_of(drawing)
    task, drawn, lead = setting.build(), setting.robot, GAITS[gait]
    assert drawn is not None
    if len(task.worlds) > 1 and setting.flipped_in is None:  # the drawn one, and not a random one
        task = replace(task, world=world_of(drawing.terrain))
    robot = as_robot(drawn)
    columns = driven_cells(robot.body) % robot.body.shape[1]
    actions = (
        np.ones(len(columns))
        if lead is None
        else 1.1 + 0.5 * np.sin(2 * np.pi * step / period + lead * columns)
        for step in range(task.max_steps)
    )
    constants = ep.evogym_physics_constants()
    stepper = _stepper(task, robot, constants, "auto", "float64")
    look = composed()["render"], _step_seconds(constants)
    return Episode(task, stepper, actions, task.max_steps, *look, flipped_in=setting.flipped_in)


def replay(champion: Champion) -> Episode:
    """Its stored actions. A task of the user's is code, so such an episode shows no reward."""
    config, robot = parse_config(champion.config), Robot(champion.body, champion.connections)
    if config.task.file:
        task = ep.Task(
            id=champion.task,
            world=champion.world,
            spawn=tuple(champion.spawn.tolist()),
            max_steps=champion.steps,
            reward=lambda before, after: 0 * after.robot.x,
            item=champion.item or None,
            allow_experimental_slopes=True,
        )
    else:
        config.spawn = champion.spawn.tolist() if config.world else config.spawn
        task = build_task(config, Inputs(robot, champion.world if config.world else None))[0]
    constants = ep.PhysicsConstants(**champion.constants)
    backend = "jax" if champion.backend == "jax" else "auto"
    stepper = _stepper(task, robot, constants, backend, champion.precision)
    look = config.render, _step_seconds(constants)
    return Episode(task, stepper, champion.actions, champion.steps, *look, not config.task.file)
