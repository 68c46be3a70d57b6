"""One robot on one task, with EvoGym's observations and actions, as pure functions."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int
from numpy.typing import ArrayLike

from evogym_physics.build.instance import BuiltWorld, assemble_on_host
from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.constants import PhysicsConstants, evogym_physics_constants
from evogym_physics.engine.backend import make_plan
from evogym_physics.engine.batching import pick
from evogym_physics.engine.stepping import full_state
from evogym_physics.errors import InputError
from evogym_physics.forking import refuse_if_forked
from evogym_physics.precision import precision_in_force, use_precision
from evogym_physics.tasks import episode
from evogym_physics.tasks.actions import (
    action_slots,
    check_action_offset,
    clips_low,
    warn_of_old_actions,
)
from evogym_physics.tasks.batch import batch_on
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import EpisodeState, Status
from evogym_physics.tasks.member import Member
from evogym_physics.tasks.staging import Stage, stage_for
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
    """What changes in an Env's episode."""

    sim_state: SimState
    step_count: Int[Array, ""]
    done: Bool[Array, ""]  # the time limit sets it too; setting it ends the episode as that does
    status: Int[Array, ""]  # a Status
    finished: Bool[Array, ""]  # the task's goal was reached
    sink_depth: Float[Array, ""]  # the deepest so far
    world_index: Int[Array, ""]  # which of the task's worlds was drawn
    memory: Any  # the task's own
    touching: Bool[Array, " P"]  # the points that met another object in the last step


def _task_state(sim_state: SimState, state: EpisodeState, world_index: Array) -> TaskState:
    outcome = state.done, state.status, state.finished, state.sink_depth
    return TaskState(sim_state, state.steps, *outcome, world_index, state.memory, state.touching)


def _tables_of(sim_state: SimState) -> dict[str, Any]:
    return {name: getattr(sim_state, name) for name in _NO_TABLES}


def _with_tables(state: TaskState, tables: dict[str, Any]) -> TaskState:
    return state._replace(sim_state=state.sim_state._replace(**tables))


# These three work on padded arrays, so that all bodies of one shape share one compilation.
@jax.jit
def _in_each_world(stage: Stage, copies: Array) -> Member:
    """As one tree, which an eager step takes in more quickly than a Stacked's two."""
    return batch_on(stage, copies, jnp.arange(len(copies))).members.map(lambda member: member)


@jax.jit
def _reset(members: Member, key: Array) -> tuple[Array, Array, TaskState]:
    world_index, _ = members.task.draw(key)
    member = pick(members, world_index)
    state = member.begin(key)
    first = _task_state(member.setting.plan.state, state, world_index)
    return member.observe(state), member.observation_mask(), first


@partial(jax.jit, static_argnames="backend")
def _step(
    members: Member,
    backend: str,
    state: TaskState,
    cell_actions: Array,
    max_steps: int,
    forces: Array | None,
    constants: PhysicsConstants | None,
) -> tuple[Array, TaskState, Array]:
    """A state without its tables is stepped by the prepared plan. The next state has none."""
    member = pick(members, state.world_index)
    plan = member.setting.plan
    at_start = state.sim_state._replace(positions=plan.state.positions)
    if at_start.masses is None:
        plan = plan._replace(state=at_start._replace(**_tables_of(plan.state)))
    else:  # planned anew, so that the caller's masses and springs count, and have gradients
        constants, cells = constants or plan.constants, (plan.cells, plan.terrain)
        plan = make_plan(at_start, plan.topology, constants, *cells, backend=backend)
    setting = member.setting._replace(plan=plan)
    member = replace(member, setting=setting, limits=member.limits._replace(steps=max_steps))
    motion = Motion.of(state.sim_state, plan.constants)
    is_cut_short = state.done & (state.status == Status.RUNNING)  # by `_replace(done=True)`
    status = jnp.where(is_cut_short, jnp.int32(Status.TIME_LIMIT), state.status)
    progress = state.step_count, status, state.finished, state.sink_depth
    before = EpisodeState(motion, *progress, state.memory, state.touching)
    after, reward = member.advance(before, cell_actions, forces)
    goals = jnp.where(
        ~state.done & (after.status <= Status.END_RULE),
        episode.goals_for(setting, cell_actions),
        state.sim_state.spring_rest_length_goal,
    )
    sim_state = full_state(plan, after.motion, goals)._replace(**_NO_TABLES)
    return member.observe(after), _task_state(sim_state, after, state.world_index), reward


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
        self.task = get_task(task)
        self.body = check_body(body, connections)
        self.max_steps = self.task.max_steps if max_steps is None else max_steps
        self.action_offset: float = check_action_offset(action_offset)
        self.constants = evogym_physics_constants() if constants is None else constants
        bodies = np.stack([self.body] * len(self.task.worlds))
        stage = stage_for(
            self.task,
            bodies,
            connections=connections,
            max_steps=max_steps,
            constants=constants,
            backend=backend,
            precision=precision_in_force(),
        )
        if any(isinstance(value, jax.core.Tracer) for value in self.constants):
            raise InputError("make cannot take traced constants. Pass them to step(constants=...).")
        self.backend: str = stage.backend
        self._asked_backend, self._precision = backend, stage.precision
        self._cut_mesh = stage.cut_mesh
        self._planned_tables: dict[str, Any] = _NO_TABLES  # of the latest untraced reset
        self._low_steps: int = 0  # the latest steps in a row whose actions all clipped low

        is_actuator = action_slots(self.body[None])[0]
        with jax.core.eval_context():  # so that an Env can be made inside a jitted function
            self._members = _in_each_world(stage, bodies)
            _, mask, _ = _reset(self._members, jax.random.key(0))
            self._observed = jnp.asarray(np.flatnonzero(np.asarray(mask)))
            self._action_of_cell = jnp.asarray(np.maximum(np.cumsum(is_actuator) - 1, 0))
        self.n_actuators: int = int(is_actuator.sum())
        self.obs_dim: int = len(self._observed)

    def world_of(self, world_index: int = 0) -> BuiltWorld:
        """The tables that go with a state's `sim_state`, for stepping by hand and for drawing."""
        template = self.task.templates[world_index]
        with use_precision(self._precision), jax.core.eval_context():
            robot = self._cut_mesh or episode.robot_mesh(self.task, self.body)
            scale = self.constants.spring_stiffness_scale
            world = assemble_on_host(template, robot, scale, self.body.shape[1])
        robot, order = jax.device_get((robot, world.robot_point_indices))
        drawn = render_info(template, robot, order, self.task.item)
        return world._replace(constants=self.constants, render_info=drawn)

    def reset(self, key: Array | None = None) -> tuple[Array, TaskState]:
        """The first observation and state. Only the random tasks use the key."""
        self._check_process()
        key = jax.random.key(0) if key is None else key
        observation, _, state = _reset(self._members, key)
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
            asked, precision = self._asked_backend, self._precision
            backend = self.task.choose_backend(asked, constants, precision=precision).name
        cell_actions = _take(action, self._action_of_cell)
        tables = _tables_of(state.sim_state)
        if constants is None and all(tables[name] is self._planned_tables[name] for name in tables):
            state = _with_tables(state, _NO_TABLES)  # planning is a quarter of an eager step
        observation, state, reward = _step(
            self._members,
            backend,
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
        if precision_in_force() != self._precision:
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
