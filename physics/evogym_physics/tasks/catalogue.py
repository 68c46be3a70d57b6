"""Evolution Gym's 32 tasks (Bhatia et al. 2021), under its ids."""

import difflib
from collections.abc import Sequence
from functools import cache
from typing import Any

from evogym_physics.errors import InputError
from evogym_physics.tasks import goals
from evogym_physics.tasks import rewards as r
from evogym_physics.tasks.definition import EndRule, Reward, Task
from evogym_physics.tasks.observations import (
    Block,
    angle,
    floor,
    item_angle,
    item_offset,
    item_velocity,
    roof,
    shape,
    velocity,
)
from evogym_physics.tasks.scenes import load_scene
from evogym_physics.world.evoworld import EvoWorld

_PLAIN = velocity, shape
_TILTING = velocity, angle, shape
_SCANNING = *_TILTING, floor(5)
_TURNING = angle, shape
_CARRYING = velocity, item_offset, item_velocity, shape
_LIFTING = velocity, item_offset, item_velocity, item_angle, shape
_REACHING = item_offset, velocity, item_velocity, item_angle, shape
_SHAPE = (shape,)

BALANCE_POINTS = {"Balancer-v0": (1.7, 0.5), "Balancer-v1": (1.75, 0.6)}


def _row(
    max_steps: int,
    spawn: tuple[int, int],
    observation: Sequence[Block],
    reward: Reward,
    *end_rules: EndRule,
    **others: Any,
) -> dict[str, Any]:
    named = {"max_steps": max_steps, "spawn": spawn, "observation": observation, "reward": reward}
    return named | {"end_rules": end_rules} | others


_TASKS = {
    "Walker-v0": _row(500, (1, 1), _PLAIN, r.walk, r.passes_x(9.9)),
    "BridgeWalker-v0": _row(500, (2, 5), _TILTING, r.walk, r.passes_x(6.0)),
    "CaveCrawler-v0": _row(1000, (1, 2), (*_PLAIN, floor(5), roof(5)), r.walk, r.passes_x(6.9)),
    "UpStepper-v0": _row(600, (1, 1), _SCANNING, r.walk, r.passes_x(6.9, 2), r.tilts(75)),
    "DownStepper-v0": _row(500, (1, 11), _SCANNING, r.walk, r.passes_x(7.4, 2), r.tilts(90)),
    "ObstacleTraverser-v0": _row(1000, (2, 1), _SCANNING, r.walk, r.passes_x(7.9, 2), r.tilts(90)),
    "ObstacleTraverser-v1": _row(1000, (2, 4), _SCANNING, r.walk, r.passes_x(5.9, 2)),
    "Hurdler-v0": _row(1000, (2, 4), _SCANNING, r.walk, r.tilts(90)),
    "PlatformJumper-v0": _row(1000, (1, 6), _SCANNING, r.walk, r.falls, r.tilts(90)),
    "GapJumper-v0": _row(1000, (1, 6), _SCANNING, r.walk, r.falls),
    "Traverser-v0": _row(600, (1, 9), _SCANNING, r.walk, r.passes_x(5.9, 2)),
    "Climber-v0": _row(400, (1, 1), _PLAIN, r.climb, r.passes_y(8.6)),
    "Climber-v1": _row(600, (1, 1), _PLAIN, r.climb, r.passes_y(6.5)),
    "Climber-v2": _row(1000, (1, 1), (*_TILTING, roof(3)), r.climb_and_walk),
    "BidirectionalWalker-v0": _row(
        1000,
        (33, 1),
        (*_PLAIN, goals.observation),
        goals.reward,
        goals.all_reached,
        memory=goals.memory,
    ),
    "Jumper-v0": _row(500, (32, 1), (*_PLAIN, floor(2)), r.jump),
    "Flipper-v0": _row(600, (60, 1), _TURNING, r.flip, r.leaves_left),
    "Balancer-v0": _row(600, (15, 3), _TURNING, r.balance(*BALANCE_POINTS["Balancer-v0"])),
    "Balancer-v1": _row(600, (10, 1), _TURNING, r.balance(*BALANCE_POINTS["Balancer-v1"])),
    "AreaMaximizer-v0": _row(600, (7, 1), _SHAPE, r.expand),
    "AreaMinimizer-v0": _row(600, (7, 1), _SHAPE, r.shrink),
    "WingspanMazimizer-v0": _row(600, (7, 1), _SHAPE, r.widen),  # so EvoGym spells it
    "HeightMaximizer-v0": _row(500, (7, 1), _SHAPE, r.heighten),
    "Carrier-v0": _row(500, (1, 1), _CARRYING, r.carry, r.passes_x(9.9), item="package"),
    "Carrier-v1": _row(1000, (1, 4), _CARRYING, r.carry_downstairs, item="package"),
    "Pusher-v0": _row(500, (1, 1), _CARRYING, r.push, r.passes_x(9.9), item="package"),
    "Pusher-v1": _row(600, (13, 1), _CARRYING, r.push, r.passes_x(6.9), item="package"),
    "Thrower-v0": _row(300, (1, 1), _CARRYING, r.throw, item="package"),
    "Lifter-v0": _row(300, (2, 3), _LIFTING, r.lift, item="package", grid=(5, 7)),
    "Catcher-v0": _row(400, (22, 1), _REACHING, r.catch, item="package"),
    "BeamToppler-v0": _row(1000, (1, 1), _REACHING, r.topple, r.item_leaves_left, item="beam"),
    "BeamSlider-v0": _row(1000, (1, 1), _REACHING, r.slide, r.item_leaves_left, item="beam"),
}

_AIMS = {
    "Walker-v0": "walk as far as possible on flat ground",
    "BridgeWalker-v0": "cross a soft rope bridge",
    "CaveCrawler-v0": "squeeze through a cave",
    "UpStepper-v0": "climb stairs",
    "DownStepper-v0": "go down stairs without tipping over",
    "ObstacleTraverser-v0": "cross ever bumpier ground, upright",
    "ObstacleTraverser-v1": "cross very bumpy ground",
    "Hurdler-v0": "get over thin hurdles, upright",
    "PlatformJumper-v0": "cross platforms at different heights",
    "GapJumper-v0": "jump gaps between platforms",
    "Traverser-v0": "cross a pit of loose blocks",
    "Climber-v0": "climb a straight pipe",
    "Climber-v1": "climb a pipe with soft patches",
    "Climber-v2": "climb a pipe that bends",
    "BidirectionalWalker-v0": "walk to random goals, left and right",
    "Jumper-v0": "be as high as possible at the last step",
    "Flipper-v0": "turn anticlockwise as often as possible",
    "Balancer-v0": "stay on top of a pole",
    "Balancer-v1": "get onto a pole and stay there",
    "AreaMaximizer-v0": "cover the largest area",
    "AreaMinimizer-v0": "cover the smallest area",
    "WingspanMazimizer-v0": "grow as wide as possible",
    "HeightMaximizer-v0": "grow as tall as possible",
    "Carrier-v0": "carry a box",
    "Carrier-v1": "carry a box down steps",
    "Pusher-v0": "push a box that lies ahead",
    "Pusher-v1": "move forward a box that lies behind",
    "Thrower-v0": "throw a box",
    "Lifter-v0": "lift a box out of a hole",
    "Catcher-v0": "catch a box that falls from a random place",
    "BeamToppler-v0": "knock a beam off its pegs",
    "BeamSlider-v0": "slide a beam along its pegs",
}

TASK_IDS = tuple(_TASKS)
CATCHER_SHIFTS = range(-6, 5), range(6)  # in cells, to the right and upward


def _catcher_worlds(scene: EvoWorld) -> list[EvoWorld]:
    """The package and its pegs move together, by each of the shifts."""
    worlds = []
    for right in CATCHER_SHIFTS[0]:
        for up in CATCHER_SHIFTS[1]:
            worlds.append(EvoWorld())
            for name, obj in scene.get_objects().items():
                if name != "ground":
                    obj.translate(right, up)
                worlds[-1].add_object(obj)
    return worlds


@cache
def _benchmark_task(task_id: str) -> Task:
    scene = load_scene(task_id)
    world = _catcher_worlds(scene) if task_id == "Catcher-v0" else scene
    return Task(id=task_id, world=world, aim=_AIMS[task_id], **_TASKS[task_id])


def get_task(task: str | Task) -> Task:
    """The benchmark's task of that id. A Task is returned as it is."""
    if isinstance(task, Task):
        return task
    if task in TASK_IDS:
        return _benchmark_task(task)
    by_lower_case = {task_id.lower(): task_id for task_id in TASK_IDS}
    close = difflib.get_close_matches(str(task).lower(), by_lower_case, n=1)
    hint = f"Did you mean {by_lower_case[close[0]]}? " if close else ""
    raise InputError(f"there is no task {task!r}. {hint}`evogym-search list` shows all 32.")
