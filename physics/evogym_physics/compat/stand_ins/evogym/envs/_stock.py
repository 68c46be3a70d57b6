"""Makes EvoGym's task classes out of our tasks, which hold every formula.

A subclass may override any helper that EvoGym's `step` and `reset` call, so these call them too.
They are set on each class, and are no mixin: subclasses skip them with `super(TaskClass, self)`.
"""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_physics.constants import CELL_SIZE, HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.errors import InputError
from evogym_physics.host.views import HostView, Terrain, apply_end_rules, observe
from evogym_physics.tasks import goals
from evogym_physics.tasks.member import INSTABILITY_PENALTY
from evogym_physics.tasks.observations import OBSERVATION_BOUND

from .._version_1 import IS_V1, gym
from ..world import EvoWorld
from ._views import ROBOT, view_maker
from .base import BenchmarkBase

_CLASSES: dict[str, type] = {}
_ANY_GOALS: Any = np.zeros(1), *np.zeros(3, int)  # to measure an observation with


def world_of(scene: ep.EvoWorld, body: Any, spawn: Sequence[int], connections: Any) -> EvoWorld:
    world = EvoWorld()
    for name, obj in sorted(scene.objects.items(), key=lambda pair: -pair[1].grid.size):
        world.add_from_array(name, obj.get_structure().astype(int), *obj.pos)
    world.add_from_array(ROBOT, body, spawn[0], spawn[1], connections)
    return world


class _Observed:
    """An object, or the terrain, as the environment's own readers give it."""

    __slots__ = "_env", "_name"

    def __init__(self, env: Any, name: Any) -> None:
        self._env, self._name = env, name

    velocity = property(lambda self: self._env.get_vel_com_obs(self._name))
    offsets = property(lambda self: self._env.get_relative_pos_obs(self._name))
    angle = property(lambda self: self._env.get_ort_obs(self._name))

    def scan(self, robot: object, sight_dist: int, upward: bool) -> np.ndarray:
        env = self._env
        read = env.get_ceil_obs if upward else env.get_floor_obs
        return read(ROBOT, env.terrain_list if len(self._name) > 1 else self._name, env.sight_dist)


class _ObservedWithoutOrtObs(_Observed):
    angle = property(
        lambda self: self._env.object_orientation_at_time(self._env.get_time(), self._name)
    )


class _Helper:
    """A method of a task class that gives a part of the task, from arrays.

    It is called only once a subclass has replaced it. Until then the task itself is quicker.
    """

    def __init__(self, cls: type, name: str, is_in_step: bool) -> None:
        # A step of EvoGym's takes its family's helpers from the family, whatever a subclass has.
        self._name = name if name in vars(cls) or not is_in_step else ""
        self._original: Any = getattr(cls, name, None)

    def is_replaced(self, env: Any) -> bool:
        return bool(self._name) and (
            getattr(getattr(env, self._name), "__func__", None) is not self._original
        )

    def __call__(self, env: Any, began: int = 0) -> Any:
        """With the arrays that the original's parameters name, such as `package_pos_init`."""
        arrays, code = [], self._original.__code__
        for parameter in code.co_varnames[1 : code.co_argcount]:
            name, quantity, moment = [ROBOT, *parameter.split("_")][-3:]
            time = began if moment == "init" else env.get_time()
            arrays.append(getattr(env, f"object_{quantity}_at_time")(time, name))
        return getattr(env, self._name)(*arrays)


def _observer(
    cls: type, task_id: str, helper_name: str, replaces: int, is_in_step: bool
) -> Callable[[Any], Any]:
    """The task's observation. The helper stands for the first `replaces` of its blocks."""
    task, helper = ep.get_task(task_id), _Helper(cls, helper_name, is_in_step)
    blocks = [block for block in task.observation if block is not goals.observation]
    first_blocks, blocks = blocks[:replaces], blocks[replaces:]
    terrain, view_now = list(task.worlds[0].objects), view_maker(cls, task.item)
    skips = ("step" if is_in_step else "reset") in getattr(cls, "_skips_ort_obs_in", ())
    robot = _ObservedWithoutOrtObs if skips else _Observed

    def observation(env: Any) -> np.ndarray:
        if not first_blocks:
            first = []
        elif helper.is_replaced(env):
            first = [helper(env)]
        else:
            now = view_now(env)
            first = [block(now) for block in first_blocks]
        view: Any = HostView(robot(env, ROBOT), _Observed(env, task.item), _Observed(env, terrain))
        return np.concatenate(first + [block(view) for block in blocks], axis=None)

    return observation


def reset_result(observation: np.ndarray) -> Any:
    return observation if IS_V1 else (observation, {})


def step_result(observation: np.ndarray, reward: float, has_ended: bool, is_unstable: bool) -> Any:
    reward, done = np.float64(reward + INSTABILITY_PENALTY * is_unstable), has_ended or is_unstable
    return (observation, reward, done, {}) if IS_V1 else (observation, reward, done, False, {})


def _set_methods(cls: type, *methods: Callable[..., Any]) -> None:
    """Those that the class does not write out itself."""
    for method in methods:
        if method.__name__ not in vars(cls):
            method.__qualname__ = f"{cls.__name__}.{method.__name__}"
            setattr(cls, method.__name__, method)


def observing_as(task_id: str, helper: str = "", replaces: int = 0) -> Callable[[Any], Any]:
    """Gives a class `_stock_observation` and `reset`, with that task's observation."""

    def decorate(cls: Any) -> Any:
        observation = _observer(cls, task_id, helper, replaces, is_in_step=False)
        cls._stock_observation = observation

        def reset(self: Any, seed: int | None = None, options: Any = None) -> Any:
            BenchmarkBase.reset(self, seed, options)
            return reset_result(observation(self))

        _set_methods(cls, reset)
        return cls

    return decorate


def set_spaces(env: Any, task: ep.Task) -> None:
    """Without calling a helper: a subclass's may need what its constructor has yet to set."""
    simulator = env.sim._simulator
    terrain = Terrain(simulator, list(task.worlds[0].objects))
    item, any_goals = task.item and simulator.now(task.item), goals.Goals(*_ANY_GOALS)
    size = len(observe(task, HostView(simulator.now(ROBOT), item, terrain, any_goals)))
    count = env.sim.get_dim_action_space(ROBOT)
    env.action_space = gym.spaces.Box(LOWEST_ACTION, HIGHEST_ACTION, (count,), float)
    env.observation_space = gym.spaces.Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (size,), float)


def stock(
    task_id: str, reward: str = "", observation: tuple[str, int] = ("", 0), **attributes: Any
) -> Callable[[Any], Any]:
    """Makes a class into that task.

    Args:
        task_id: ours, and the id that it is registered under.
        reward: the helper that gives the reward, if a subclass can change what it gives.
        observation: the helper that gives the first blocks, and how many they are.
        attributes: what the constructor sets.
    """
    task = ep.get_task(task_id)

    def decorate(cls: Any) -> Any:
        _CLASSES[task_id] = observing_as(task_id, *observation)(cls)
        observed = _observer(cls, task_id, *observation, is_in_step=True)
        helper, view_now = _Helper(cls, reward, is_in_step=True), view_maker(cls, task.item)
        is_gated = "below" in inspect.signature(task.reward).parameters

        def __init__(
            self: Any,
            body: np.ndarray,
            connections: np.ndarray | None = None,
            render_mode: str | None = None,
            render_options: dict[str, Any] | None = None,
        ) -> None:
            self.world = world_of(task.worlds[0], body, task.spawn, connections)
            super(cls, self).__init__(self.world, render_mode, render_options)
            self.default_viewer.track_objects(*filter(None, [ROBOT, task.item]))
            set_spaces(self, task)
            vars(self).update(copy.deepcopy(attributes))

        def step(self: Any, action: np.ndarray) -> Any:
            if self.VOXEL_SIZE != CELL_SIZE:
                raise InputError(
                    f"VOXEL_SIZE is {self.VOXEL_SIZE!r}, and the goals of {task_id} are set for"
                    f" {CELL_SIZE}. Scale what step returns, or write a step on BenchmarkBase."
                )
            began, before = self.get_time(), view_now(self)
            is_unstable = super(cls, self).step({ROBOT: action})
            seen, after = observed(self), view_now(self)
            if helper.is_replaced(self):
                amount = helper(self, began)
            elif is_gated:
                amount = task.reward(before, after, below=self.thresh_height)  # type: ignore[call-arg]
            else:
                amount = task.reward(before, after)
            if isinstance(amount, tuple):  # the beam tasks' helper also says whether they end
                amount, has_ended = amount
                amount += task.end_rules[0].amount * has_ended
            else:
                amount, has_ended = apply_end_rules(task, after, amount)
            return step_result(seen, amount, has_ended, is_unstable)

        cls._stock_init, cls._stock_step = __init__, step
        _set_methods(cls, __init__, step)
        return cls

    return decorate


def register_stock_tasks() -> None:
    for task_id, cls in _CLASSES.items():
        entry_point, steps = f"{cls.__module__}:{cls.__name__}", ep.get_task(task_id).max_steps
        gym.register(task_id, entry_point=entry_point, max_episode_steps=steps)
