"""A whole episode under a policy, as one traceable function."""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.errors import InputError
from evogym_physics.tasks import episode
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Progress, Setting, Status
from evogym_physics.tasks.view import View
from evogym_physics.types import Motion
from evogym_physics.world.voxels import CONTRACTILE, H_ACT, V_ACT


class Policy(Protocol):
    """Pure functions for one robot. It must be hashable: it is compiled into the rollout.

    If it has an attribute `repeat`, it acts once in that many steps, and its action is held.
    """

    def start(self, params: Any) -> Any:
        """The state that it carries through an episode, or None."""

    def act(self, params: Any, state: Any, view: View, step: Array) -> tuple[Any, Array]:
        """The next state, and actions: (H, W), or (H, W, 2) with one for each axis of a cell."""


class EpisodeResult(NamedTuple):
    """Named measures of an episode. For a population, each has a leading axis of N."""

    reward: Any  # EvoGym's return
    steps: Any  # int, control steps taken
    status: Any  # int, a Status
    finished: Any  # bool, it reached the task's goal
    sink_depth: Any  # the deepest that a corner got into another object
    final_centre: Any  # (2,), the robot's
    displacement: Any  # (2,), of that centre since the start
    energy: Any  # how far the actions moved, summed over actuators and steps
    contact: Any  # the share of steps in which the robot touched another object
    actions: Any = None  # (max_steps, *the policy's shape), clipped; the first `steps` were used
    positions: Any = None  # (max_steps + 1, P, 2); only the first `steps` + 1 mean anything


class Limits(NamedTuple):
    """What ends an episode, besides the task."""

    steps: Any
    sink_depth: Any
    patience: Any  # the steps that it has, again and again, to raise its best return ...
    least_gain: Any  # ... by this much


class _Carry(NamedTuple):
    step: Array
    motion: Motion
    progress: Progress
    policy_state: Any
    reward: Array
    goal: Array  # the return that counts as progress
    deadline: Array  # the step by which it must reach that
    steps_in_contact: Array
    actions: Array
    positions: Array | None


def _energy(actions: Array, cell_types: Array, steps: Array) -> Array:
    per_axis = actions.reshape(len(actions), len(cell_types), -1)
    strokes = abs(per_axis - jnp.concatenate([jnp.ones_like(per_axis[:1]), per_axis[:-1]]))
    is_driven = [(cell_types == code) | (cell_types == CONTRACTILE) for code in (H_ACT, V_ACT)]
    counts = (jnp.arange(len(actions)) < steps)[:, None, None] & jnp.stack(is_driven, axis=-1)
    return jnp.where(counts, strokes, 0).sum()


def run_episode(
    task: Task,
    setting: Setting,
    memory: Any,
    is_valid: Array,
    policy: Policy,
    params: Any,
    limits: Limits,
    record_positions: bool,
) -> EpisodeResult:
    """Under vmap, the loop stops once every episode of the batch has ended."""
    motion, progress = episode.begin(setting, memory)
    progress = progress._replace(
        status=jnp.where(is_valid, progress.status, jnp.int32(Status.INVALID_BODY))
    )
    real = motion.positions.dtype

    repeat, robot_points = getattr(policy, "repeat", 1), len(setting.robot_order)

    def act(carry: _Carry) -> tuple[Any, Array]:
        view = episode.view_of(setting, carry.motion, carry.progress)
        policy_state, actions = policy.act(params, carry.policy_state, view, carry.step)
        return policy_state, jnp.clip(actions.astype(real), LOWEST_ACTION, HIGHEST_ACTION)

    def hold(carry: _Carry) -> tuple[Any, Array]:
        return carry.policy_state, carry.actions[carry.step - 1]

    def advance(carry: _Carry) -> _Carry:
        is_due = carry.step % repeat == 0
        policy_state, actions = jax.lax.cond(is_due, act, hold, carry) if repeat > 1 else act(carry)
        # Reading the action back makes the recorded one the very one that is simulated: a second
        # copy of the policy, fused into the goals, could round differently.
        recorded = jax.lax.dynamic_update_index_in_dim(carry.actions, actions, carry.step, 0)
        goals = episode.goals_for(setting, jax.lax.dynamic_index_in_dim(recorded, carry.step))
        last_step = jnp.minimum(limits.steps, carry.deadline)
        motion, progress, reward = episode.advance(
            task, setting, carry.motion, carry.progress, goals, last_step, limits.sink_depth
        )
        step, positions = carry.step + 1, carry.positions
        if positions is not None:
            positions = jax.lax.dynamic_update_index_in_dim(positions, motion.positions, step, 0)
        touched = (carry.progress.status == Status.RUNNING) & progress.touching[:robot_points].any()
        reward += carry.reward
        goal = jnp.where(reward >= carry.goal, reward + limits.least_gain, carry.goal)
        deadline = jnp.where(reward >= carry.goal, step + limits.patience, carry.deadline)
        totals = reward, goal, deadline, carry.steps_in_contact + touched
        return _Carry(step, motion, progress, policy_state, *totals, recorded, positions)

    policy_state, first_step = policy.start(params), jnp.int32(0)
    first_view = episode.view_of(setting, motion, progress)
    action_shape = jnp.shape(policy.act(params, policy_state, first_view, first_step)[1])
    grid_shape = setting.body.shape
    if action_shape not in (grid_shape, (*grid_shape, 2)):
        raise InputError(
            f"the controller gave actions of shape {action_shape}. For these bodies give"
            f" {grid_shape}, or {(*grid_shape, 2)} with one for each axis."
        )
    start = _Carry(
        step=first_step,
        motion=motion,
        progress=progress,
        policy_state=policy_state,
        reward=jnp.where(is_valid, 0, jnp.nan).astype(real),
        goal=jnp.asarray(limits.least_gain, real),
        deadline=limits.patience,
        steps_in_contact=jnp.int32(0),
        actions=jnp.ones((task.max_steps, *action_shape), real),
        positions=jnp.stack([motion.positions]).repeat(task.max_steps + 1, axis=0)
        if record_positions
        else None,
    )
    end = jax.lax.while_loop(
        lambda carry: any_in_batch(carry.progress.status == Status.RUNNING), advance, start
    )
    final_centre = episode.view_of(setting, end.motion, end.progress).robot.centre
    return EpisodeResult(
        reward=end.reward,
        steps=end.progress.steps,
        status=end.progress.status,
        finished=end.progress.finished,
        sink_depth=end.progress.sink_depth,
        final_centre=final_centre,
        displacement=final_centre - first_view.robot.centre,
        energy=_energy(end.actions, setting.body.ravel(), end.progress.steps),
        contact=end.steps_in_contact.astype(real) / jnp.maximum(end.progress.steps, 1),
        actions=end.actions,
        positions=end.positions,
    )
