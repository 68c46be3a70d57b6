"""One robot on one task, with EvoGym's observations and actions, as pure functions."""

from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.build.instance import BuiltWorld, assemble_on_host
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.constants import PhysicsConstants, evogym_physics_constants
from evogym_physics.engine.backend import make_plan
from evogym_physics.engine.stepping import full_state
from evogym_physics.errors import InputError
from evogym_physics.forking import refuse_if_forked
from evogym_physics.tasks import episode
from evogym_physics.tasks.actions import (
    action_slots,
    check_action_offset,
    clips_low,
    warn_of_old_actions,
)
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Progress, Setting, Status
from evogym_physics.tasks.layouts import Layout
from evogym_physics.tasks.observations import observe
from evogym_physics.types import Motion, SimState
from evogym_physics.world.bodies import check_body
from evogym_physics.world.voxels import EMPTY

# The fields of a SimState that a plan is prepared from, and that no step changes.
_NO_TABLES: dict[str, Any] = dict.fromkeys(
    (
        "masses",
        "fixed",
        "point_mask",
        "spring_init_rest_length",
        "spring_const",
        "spring_mask",
        "rigid_spring_mask",
    )
)


class TaskState(NamedTuple):
    sim_state: SimState
    step_count: Array  # () int
    done: Array  # () bool; the time limit sets it too
    status: Array  # () int, a Status
    finished: Array  # () bool, the task's goal was reached
    sink_depth: Array  # (), the deepest so far
    world_index: Array  # () int, which of the task's worlds was drawn
    memory: Any  # the task's own
    touching: Array  # (P,) bool, the points that met another object in the last step


def _task_state(sim_state: SimState, progress: Progress, world_index: Array) -> TaskState:
    steps, status, finished, depth, memory, touching = progress
    done = status != Status.RUNNING
    return TaskState(sim_state, steps, done, status, finished, depth, world_index, memory, touching)


def _tables_of(sim_state: SimState) -> dict[str, Any]:
    return {name: getattr(sim_state, name) for name in _NO_TABLES}


def _with_tables(state: TaskState, tables: dict[str, Any]) -> TaskState:
    return state._replace(sim_state=state.sim_state._replace(**tables))


# These three work on padded arrays, so that all bodies of one shape share one compilation.
@partial(jax.jit, static_argnames=("backend", "grid"))
def _settings(
    robot: Mesh, layouts: Layout, constants: PhysicsConstants, backend: str, grid: tuple[int, ...]
) -> Setting:
    return jax.vmap(lambda layout: episode.make_setting(robot, layout, constants, backend, grid))(
        layouts
    )


@partial(jax.jit, static_argnames="task")
def _reset(task: Task, settings: Setting, key: Array) -> tuple[Array, Array, TaskState]:
    world_index, memory = task.draw(key)
    setting = episode.pick(settings, world_index)
    motion, progress = episode.begin(setting, memory)
    observation, mask = observe(task.observation, episode.view_of(setting, motion, progress))
    return observation, mask, _task_state(setting.plan.state, progress, world_index)


@partial(jax.jit, static_argnames=("task", "backend"))
def _step(
    task: Task,
    backend: str,
    settings: Setting,
    state: TaskState,
    cell_actions: Array,
    max_steps: int,
    forces: Array | None,
    constants: PhysicsConstants | None,
) -> tuple[Array, TaskState, Array]:
    """A state without its tables is stepped by the prepared plan. The next state has none."""
    setting = episode.pick(settings, state.world_index)
    if state.sim_state.masses is not None:
        # Planned anew, so that the caller's masses and springs count, and have gradients.
        initial, topology, own_constants, cells, terrain, _ = setting.plan
        at_start = state.sim_state._replace(positions=initial.positions)
        plan = make_plan(
            at_start, topology, constants or own_constants, cells, terrain, backend=backend
        )
        setting = setting._replace(plan=plan)
    else:
        tables = _tables_of(setting.plan.state)
        at_start = state.sim_state._replace(positions=setting.plan.state.positions, **tables)
        setting = setting._replace(plan=setting.plan._replace(state=at_start))
    goals = episode.goals_for(setting, cell_actions)
    progress = Progress(
        state.step_count,
        state.status,
        state.finished,
        state.sink_depth,
        state.memory,
        state.touching,
    )
    motion, progress, reward = episode.advance(
        task,
        setting,
        Motion.of(state.sim_state, setting.plan.constants),
        progress,
        goals,
        max_steps,
        external_forces=forces,
    )
    is_kept = ~state.done & (progress.status <= Status.END_RULE)
    goals = jnp.where(is_kept, goals, state.sim_state.spring_rest_length_goal)
    observation, _ = observe(task.observation, episode.view_of(setting, motion, progress))
    sim_state = full_state(setting.plan, motion, goals)._replace(**_NO_TABLES)
    return observation, _task_state(sim_state, progress, state.world_index), reward


_take = jax.jit(lambda values, indices: values[indices])


class Env:
    """`reset` and `step` work under jit, vmap and scan. Build it with `make`.

    It computes in the precision that JAX was in when it was built.

    Attributes:
        task: the Task.
        body: (H, W) voxel codes, top row first.
        n_actuators: the size of an action.
        obs_dim: the size of an observation.
    """

    def __init__(
        self,
        task: str | Task,
        body: ArrayLike,
        connections: ArrayLike | None = None,
        *,
        max_steps: int | None = None,
        action_offset: float = 0.0,
        constants: PhysicsConstants | None = None,
        backend: str = "auto",
    ) -> None:
        refuse_if_forked()
        self.task = get_task(task)
        self.body = check_body(body, connections)
        is_actuator = action_slots(self.body[None])[0]
        self.task.check_fit(self.body.shape)
        self.max_steps = self.task.max_steps if max_steps is None else max_steps
        if not isinstance(self.max_steps, Integral) or self.max_steps < 1:
            raise InputError(f"max_steps is {max_steps!r}. Give a whole number of 1 or more.")
        self.action_offset: float = check_action_offset(action_offset)
        self.constants: PhysicsConstants = (
            evogym_physics_constants() if constants is None else constants
        )
        self.backend: str = self.task.choose_backend(backend, self.constants).name
        self._asked_backend: str = backend
        if any(isinstance(value, jax.core.Tracer) for value in self.constants):
            raise InputError("make cannot take traced constants. Pass them to step(constants=...).")
        self._is_float64: bool = jax.enable_x64.value
        self._planned_tables: dict[str, Any] = _NO_TABLES  # of the latest untraced reset
        self._low_steps: int = 0  # the latest steps in a row whose actions all clipped low

        with jax.core.eval_context():  # so that an Env can be made inside a jitted function
            cut_mesh = episode.cut_links_mesh(self.task, self.body, connections)
            self._robot: Mesh = cut_mesh or episode.robot_mesh(self.task, self.body)
            self._settings: Setting = _settings(
                self._robot, self.task.layouts, self.constants, self.backend, self.body.shape
            )
            _, mask, _ = _reset(self.task, self._settings, jax.random.key(0))
            self._observed: Array = jnp.asarray(np.flatnonzero(np.asarray(mask)))
            self._action_of_cell: Array = jnp.asarray(np.maximum(np.cumsum(is_actuator) - 1, 0))
        self.n_actuators: int = int(is_actuator.sum())
        self.obs_dim: int = len(self._observed)

    def world_of(self, world_index: int = 0) -> BuiltWorld:
        """The tables that go with a state's `sim_state`, for stepping by hand and for drawing."""
        template = self.task.templates[world_index]
        with jax.enable_x64(self._is_float64), jax.core.eval_context():
            world = assemble_on_host(template, self._robot, body_width=self.body.shape[1])
        robot, order = jax.device_get((self._robot, world.robot_point_indices))
        drawn = render_info(template, robot, order, self.task.item)
        return world._replace(constants=self.constants, render_info=drawn)

    def reset(self, key: Array | None = None) -> tuple[Array, TaskState]:
        """The first observation and state. Only the random tasks use the key."""
        self._check_process()
        key = jax.random.key(0) if key is None else key
        observation, _, state = _reset(self.task, self._settings, key)
        if not isinstance(state.sim_state.masses, jax.core.Tracer):
            self._planned_tables = _tables_of(state.sim_state)
        return _take(observation, self._observed), state

    def step(
        self,
        state: TaskState,
        action: Any,
        *,
        external_forces: Any = None,
        constants: PhysicsConstants | None = None,
    ) -> tuple[Array, TaskState, Array, Array]:
        """(observation, state, reward, done). Actions are clipped to [0.6, 1.6].

        Once done, an episode is frozen and pays 0. Nothing resets itself.

        Args:
            state: from `reset` or `step`.
            action: one number for each actuator in reading order; two for a CONTRACTILE cell.
            external_forces: (P, 2), held through this step.
            constants: in place of the environment's, for this step. They may be traced.
        """
        self._check_process()
        is_traced = any(isinstance(entry, jax.Array) for entry in jax.tree.leaves(action))
        action = jnp.asarray(action) if is_traced else np.asarray(action, float)
        if action.shape != (self.n_actuators,):
            raise InputError(
                f"action has shape {action.shape}; this body has {self.n_actuators} actuators."
                " Give one number for each, in reading order."
            )
        if self.action_offset:
            action = action + self.action_offset
        backend = self.backend
        if constants is not None:
            backend = self.task.choose_backend(self._asked_backend, constants).name
        cell_actions = _take(action, self._action_of_cell)
        tables = _tables_of(state.sim_state)
        if constants is None and all(tables[name] is self._planned_tables[name] for name in tables):
            state = _with_tables(state, _NO_TABLES)  # planning is a quarter of an eager step
        observation, state, reward = _step(
            self.task,
            backend,
            self._settings,
            state,
            cell_actions,
            self.max_steps,
            external_forces,
            constants,
        )
        if not any(isinstance(each, jax.core.Tracer) for each in (action, state.done)):
            self._watch_for_old_actions(action, state)
        return _take(observation, self._observed), _with_tables(state, tables), reward, state.done

    def _watch_for_old_actions(self, action: Any, state: TaskState) -> None:
        self._low_steps = self._low_steps + 1 if clips_low(np.asarray(action)) else 0
        if self._low_steps and state.done and self._low_steps >= int(state.step_count):
            warn_of_old_actions()

    def _check_process(self) -> None:
        refuse_if_forked()
        if jax.enable_x64.value != self._is_float64:
            raise InputError(
                "JAX's x64 mode has changed since this environment was made."
                " Set the mode first, then make the environment."
            )


def make(
    task: str | Task,
    body: ArrayLike,
    connections: ArrayLike | None = None,
    *,
    max_steps: int | None = None,
    action_offset: float = 0.0,
    constants: PhysicsConstants | None = None,
    backend: str = "auto",
) -> Env:
    """A task for one body (H, W), top row first.

    Args:
        task: an id from TASK_IDS, or a Task.
        body: voxel codes.
        connections: (2, k) flat indices of linked cells; by default all side neighbours.
        max_steps: another time limit than the task's.
        action_offset: added to every action. EvoGym added 1 before its version 2.0.
        constants: EvoGym's by default.
        backend: "auto", "native" or "jax".
    """
    return Env(
        task,
        body,
        connections,
        max_steps=max_steps,
        action_offset=action_offset,
        constants=constants,
        backend=backend,
    )


def render_info_of(
    task: str | Task, body: ArrayLike, connections: ArrayLike | None = None
) -> RenderInfo:
    """For drawing the positions that `evaluate_policy` recorded in the task's first world."""
    task, body = get_task(task), check_body(body, connections)
    robot = episode.cut_links_mesh(task, body, connections) or episode.robot_mesh(task, body)
    robot = jax.device_get(robot)
    points = np.unique(robot.cell_corners[robot.cell_types != EMPTY])
    return render_info(task.templates[0], robot, points, task.item)
