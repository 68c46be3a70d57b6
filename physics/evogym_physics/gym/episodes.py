"""The two ways in which a TaskEnv runs its episodes: on the kernel directly, or under jit."""

from typing import Any

import jax
import numpy as np

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import (
    HIGHEST_ACTION,
    LOWEST_ACTION,
    PhysicsConstants,
    check_constants,
    evogym_physics_constants,
)
from evogym_physics.engine.backend import jax_only_option
from evogym_physics.engine.direct import Outcome, has_kernel
from evogym_physics.gym.simulation import Simulation
from evogym_physics.host.simulator import Simulator
from evogym_physics.host.views import HostView, Terrain, apply_end_rules, observe
from evogym_physics.precision import use_precision
from evogym_physics.tasks.actions import action_slots
from evogym_physics.tasks.catalogue import TASK_IDS, get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Status
from evogym_physics.tasks.member import INSTABILITY_PENALTY
from evogym_physics.world.objects import WorldObject

ROBOT = "robot"
_STATUSES = {status.value: status for status in Status}  # faster than calling Status
_DROPPED = (Status.UNSTABLE, Status.NON_FINITE, Status.BUFFER_FULL)
_LOWEST, _HIGHEST = np.array(LOWEST_ACTION), np.array(HIGHEST_ACTION)  # faster than floats

Step = tuple[np.ndarray, float, Status, bool]  # observation, reward, status, whether time is up

_draw = jax.jit(lambda task, seed: task.draw(jax.random.key(seed)), static_argnums=0)


class DirectEpisodes:
    """For the benchmark's tasks. Only the two random ones use JAX, to draw at a reset."""

    def __init__(
        self,
        task: Task,
        body: np.ndarray,
        connections: Any,
        max_steps: int,
        constants: PhysicsConstants,
    ) -> None:
        self._task, self._max_steps, self._constants = task, max_steps, constants
        self._robot = WorldObject(ROBOT, body, connections)
        self._robot.set_pos(*task.spawn)
        task.check_fit(body.shape)
        self._enter(0)
        self.observation_size = len(self.reset(0)) if task.memory else len(self._begin(None))

    def _enter(self, world_index: int) -> None:
        objects = self._task.worlds[world_index].objects
        self.world_index = world_index
        self._simulator = Simulator([self._robot, *objects.values()], self._constants)
        self._terrain = Terrain(self._simulator, list(objects))
        self._render_info: RenderInfo | None = None

    def reset(self, seed: int) -> np.ndarray:
        world_index, memory = 0, None
        if self._task.memory or len(self._task.worlds) > 1:
            with use_precision("float64"):
                world_index, memory = jax.device_get(_draw(self._task, np.int32(seed)))
        if world_index != self.world_index:
            self._enter(int(world_index))
        return self._begin(memory)

    def _begin(self, memory: Any) -> np.ndarray:
        self._simulator.revert(0)
        self._view, self._status, self._steps = self._look(memory), Status.RUNNING, 0
        return observe(self._task, self._view)

    def _look(self, memory: Any) -> HostView:
        now, item = self._simulator.now, self._task.item
        return HostView(now(ROBOT), item and now(item), self._terrain, memory)

    def step(self, action: np.ndarray) -> Step:
        task, view, reward = self._task, self._view, 0.0
        if self._status is Status.RUNNING:
            actions = self._simulator.stepper.actions
            np.minimum(np.maximum(action, _LOWEST), _HIGHEST, out=actions)
            self._steps += 1
            if outcome := self._simulator.step():
                is_unstable = outcome is Outcome.UNSTABLE
                self._status = Status.UNSTABLE if is_unstable else Status.NON_FINITE
                reward = INSTABILITY_PENALTY
            else:
                before, view = view, self._look(view.memory)
                if task.memory:
                    view.memory = task.memory.update(view)  # type: ignore[arg-type]
                earned = float(task.reward(before, view))  # type: ignore[arg-type]
                reward, has_ended = apply_end_rules(task, view, earned)
                self._view = view
                if has_ended:
                    self._status = Status.END_RULE
                elif self._steps >= self._max_steps:
                    self._status = Status.TIME_LIMIT
        return observe(task, view), reward, self._status, self._steps >= self._max_steps

    @property
    def time(self) -> int:
        return self._simulator.time

    def motion(self, time: int, name: str) -> np.ndarray:
        """An object's positions and then its velocities, each (n, 2)."""
        return self._simulator.motion(time, name)

    def positions(self) -> np.ndarray:
        return self._simulator.drawn_positions[None]

    def render_info(self, member: int) -> RenderInfo:
        self._render_info = self._render_info or self._simulator.render_info(self._task.item)
        return self._render_info


class CompiledEpisodes:
    """For any task, backend and precision."""

    def __init__(self, task: Task, body: np.ndarray, **options: Any) -> None:
        self._task, self._simulation = task, Simulation(task, body[None], **options)
        self.positions, self.render_info = self._simulation.positions, self._simulation.render_info
        slots = action_slots(body[None])
        self._cell_actions, self._actuated = np.ones(slots.shape), np.flatnonzero(slots)
        self._observed = np.flatnonzero(self._simulation.observation_mask[0])
        self.observation_size = len(self._observed)
        self._moments, self._status = [self._simulation.carried], Status.RUNNING

    def reset(self, seed: int) -> np.ndarray:
        row = self._simulation.step(self._cell_actions, np.array([seed], np.int32))[0]
        self._moments, self._status = [self._simulation.carried], Status.RUNNING
        return row.take(self._observed)

    def step(self, action: np.ndarray) -> Step:
        self._cell_actions.put(self._actuated, action)
        row = self._simulation.step(self._cell_actions)[0]
        reward, status, truncated = row[-3:].tolist()
        was_running, self._status = self._status is Status.RUNNING, _STATUSES[status]
        if was_running and self._status not in _DROPPED:
            self._moments.append(self._simulation.carried)
        return row.take(self._observed), reward, self._status, truncated > 0

    @property
    def time(self) -> int:
        return len(self._moments) - 1

    @property
    def world_index(self) -> int:
        return self._simulation.world_index(0)

    def motion(self, time: int, name: str) -> np.ndarray:
        info = self.render_info(0)
        points, end = info.robot_point_indices, info.moving_point_count
        for obj in reversed(self._task.templates[self.world_index].object_templates):
            end -= obj.point_count * obj.is_dynamic  # their points follow the robot's
            if obj.name == name:
                if not obj.is_dynamic:
                    return np.multiply.outer([1, 0], obj.mesh.positions)
                points = np.arange(end, end + obj.point_count)
        motion = self._simulation.motion(self._moments[time])
        return np.array([values[0, points] for values in motion[:2]], np.float64)


def episodes_for(
    task: Task,
    body: np.ndarray,
    connections: Any,
    max_steps: int,
    constants: PhysicsConstants | None,
    precision: str,
    backend: str,
) -> DirectEpisodes | CompiledEpisodes:
    constants = evogym_physics_constants() if constants is None else check_constants(constants)
    if (
        task.id in TASK_IDS
        and task is get_task(task.id)  # anyone else's functions may need JAX
        and precision in ("auto", "float64")
        and backend in ("auto", "native")
        and not jax_only_option(constants, None)
        and constants.spring_stiffness_scale == 1  # the host's builder knows no other
        and has_kernel()
    ):
        return DirectEpisodes(task, body, connections, max_steps, constants)
    options = {"constants": constants, "precision": precision, "backend": backend}
    return CompiledEpisodes(task, body, connections=connections, max_steps=max_steps, **options)
