"""What a task is: a scene, a spawn, and a few pure functions of a View."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from evogym_physics.build.rounding import for_jax
from evogym_physics.build.scenery import check_room
from evogym_physics.build.template import WorldTemplate, compile_world_template
from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.backend import BackendChoice, choose_backend
from evogym_physics.errors import InputError
from evogym_physics.tasks import observations
from evogym_physics.tasks.layouts import Layout, layout_of, stacked
from evogym_physics.tasks.observations import Block
from evogym_physics.tasks.tracing import check_arguments, explain_tracing
from evogym_physics.tasks.view import View
from evogym_physics.world.bodies import has_actuator
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.voxels import MAX_WORLD_SIDE

Reward = Callable[[View, View], Array]  # (before the step, after it) -> the step's reward


class EndRule(NamedTuple):
    """Ends the episode once `holds(view)`, and adds `amount`. A positive one marks a finish."""

    holds: Callable[[View], Array]
    amount: float


class Memory(NamedTuple):
    """What a task keeps between steps. Its functions find it in `view.memory`."""

    start: Callable[[Array], Any]  # from a random key
    update: Callable[[View], Any]  # after each step's physics, before its reward


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """Written once, and used by the single environment, the population rollout and gymnasium.

    A task is compiled once for each instance, so make it once and keep it.

    Attributes:
        id: its name.
        world: the terrain, without the robot. Of several, which may differ only in where their
            objects stand, each episode draws one.
        spawn: the cell (x, y) of the body's lower left entry.
        max_steps: the time limit, in control steps.
        reward: the reward of a step, from the views before and after it.
        observation: blocks, joined in this order.
        end_rules: all that hold are paid.
        item: the name of the moving object that `view.item` shows.
        memory: for a task that needs more than the present state.
        grid: the (rows, columns) of the bodies that it is usually searched with.
        aim: what to do, in a few words.
        allow_experimental_slopes: whether the world may hold slope cells.
    """

    id: str
    world: EvoWorld | Sequence[EvoWorld]
    spawn: tuple[int, int]
    max_steps: int
    reward: Reward
    observation: Sequence[Block] = (observations.velocity, observations.shape)
    end_rules: Sequence[EndRule] = ()
    item: str | None = None
    memory: Memory | None = None
    grid: tuple[int, int] = (5, 5)
    aim: str = ""
    allow_experimental_slopes: bool = False

    def __post_init__(self) -> None:
        if not self.worlds or not all(isinstance(world, EvoWorld) for world in self.worlds):
            raise InputError(
                f"the world of task {self.id!r} is {self.world!r}. Give an EvoWorld, such as"
                " EvoWorld.from_json(path)."
            )
        if np.shape(self.spawn) != (2,) or not all(
            isinstance(value, Integral) and 0 <= int(value) < MAX_WORLD_SIDE for value in self.spawn
        ):
            raise InputError(
                f"spawn is {self.spawn!r}. Give two whole cells (x, y), from 0 to"
                f" {MAX_WORLD_SIDE - 1}."
            )
        if not isinstance(self.max_steps, Integral) or self.max_steps < 1:
            raise InputError(
                f"an episode of {self.max_steps!r} steps is not possible. Give 1 or more."
            )
        for name, obj in self.worlds[0].objects.items():
            if has_actuator(obj.grid):
                raise InputError(
                    f"the world of task {self.id!r} holds a robot, {name!r}. Take it out with"
                    f" world.remove_object({name!r}), and give its place as the spawn."
                )
        if not all(isinstance(rule, EndRule) for rule in self.end_rules):
            raise InputError(f"give each end rule of task {self.id!r} as EndRule(holds, amount).")
        if not self.observation:
            raise InputError(f"task {self.id!r} observes nothing. Give at least one block.")
        check_arguments(self.reward, "reward", "before", "after")
        for rule in self.end_rules:
            check_arguments(rule.holds, "an end rule", "view")
        for block in self.observation:
            check_arguments(block, "an observation", "view")
        if self.memory is not None:
            check_arguments(self.memory.start, "memory.start", "key")
            check_arguments(self.memory.update, "memory.update", "view")

    @property
    def worlds(self) -> tuple[EvoWorld, ...]:
        return tuple(self.world) if isinstance(self.world, list | tuple) else (self.world,)  # type: ignore[return-value]

    @cached_property
    def templates(self) -> tuple[WorldTemplate, ...]:
        compiled = [
            compile_world_template(
                world, None, allow_experimental_slopes=self.allow_experimental_slopes
            )
            for world in self.worlds
        ]
        height, width = np.max([(template.grid_h, template.grid_w) for template in compiled], 0)
        return tuple(t._replace(grid_h=int(height), grid_w=int(width)) for t in compiled)

    @property
    def layouts(self) -> Layout:
        """Every world's Layout, stacked on a leading axis."""
        return for_jax(self._layouts)

    @cached_property
    def _layouts(self) -> Layout:
        return stacked([layout_of(t, self.item, self.id) for t in self.templates], self.id)

    @explain_tracing()
    def draw(self, key: Array) -> tuple[Array, Any]:
        """All that is random in an episode: the index of its world, and the first memory."""
        world_key, memory_key = jax.random.split(key)
        index = jax.random.randint(world_key, (), 0, len(self.worlds), np.int32)
        return index, self.memory and self.memory.start(memory_key)

    def choose_backend(
        self, backend: str, constants: PhysicsConstants, *, precision: str = "auto"
    ) -> BackendChoice:
        terrain = self._layouts.scenery.terrain
        return choose_backend(backend, constants, terrain, precision=precision)

    def check_fit(self, shape: tuple[int, ...]) -> None:
        """Refuses a grid that covers another object's cell at the spawn, as EvoGym does."""
        try:
            for template in self.templates:
                check_room(template, np.ones(shape, bool), self.spawn)
        except InputError as error:
            raise InputError(f"in {self.id}, {error}") from None
