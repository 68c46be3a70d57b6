"""A whole episode under a policy, as one traceable function."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.tasks.episode import EpisodeState
from evogym_physics.tasks.member import Member
from evogym_physics.tasks.tracing import checked_action_shape, explain_tracing
from evogym_physics.tasks.view import View
from evogym_physics.types import AnyArray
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

    reward: Float[AnyArray, "*N"]  # EvoGym's return
    steps: Int[AnyArray, "*N"]  # control steps taken
    status: Int[AnyArray, "*N"]  # a Status
    finished: Bool[AnyArray, "*N"]  # it reached the task's goal
    sink_depth: Float[AnyArray, "*N"]  # the deepest that a corner got into another object
    final_centre: Float[AnyArray, "*N 2"]  # the robot's
    displacement: Float[AnyArray, "*N 2"]  # of that centre since the start
    energy: Float[AnyArray, "*N"]  # how far the actions moved, summed over actuators and steps
    contact: Float[AnyArray, "*N"]  # the share of steps in which the robot touched another object
    actions: Float[AnyArray, "..."] | None = None  # (N, T, H, W[, 2]), clipped; `steps` were used
    positions: Float[AnyArray, "*N frames P 2"] | None = None  # the first `steps` + 1 are real
    item_displacement: Float[AnyArray, "*N 2"] | None = None  # of its centre; 0 without an item
    item_offset: Float[AnyArray, "*N 2"] | None = None  # from the robot's final centre to its own


class Patience(NamedTuple):
    steps: Any  # that an episode has, again and again, to raise its best return ...
    gain: Any  # ... by this much


class _Carry(NamedTuple):
    step: Array
    state: EpisodeState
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


def _whole_products() -> AbstractContextManager[None]:
    """A GPU would round a network's float32 products to TF32, and each model of GPU differently."""
    return jax.default_matmul_precision("highest")


@explain_tracing()
def run_episode(
    member: Member,
    params: Any,
    policy: Policy,
    key: Array,
    patience: Patience,
    record_positions: bool,
) -> EpisodeResult:
    """Under vmap, the loop stops once every episode of the batch has ended."""
    first = member.begin(key)
    first_view, length = member.view(first), member.task.max_steps
    real = first.motion.positions.dtype
    repeat, robot_points = getattr(policy, "repeat", 1), len(first_view.robot.order)

    def act(carry: _Carry) -> tuple[Any, Array]:
        view = member.view(carry.state)
        with _whole_products():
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
        limits = member.limits._replace(steps=jnp.minimum(member.limits.steps, carry.deadline))
        state, reward = replace(member, limits=limits).advance(
            carry.state, jax.lax.dynamic_index_in_dim(recorded, carry.step)
        )
        step, positions = carry.step + 1, carry.positions
        if positions is not None:
            positions = jax.lax.dynamic_update_index_in_dim(positions, state.motion[0], step, 0)
        touched = ~carry.state.done & state.touching[:robot_points].any()
        reward += carry.reward
        goal = jnp.where(reward >= carry.goal, reward + patience.gain, carry.goal)
        deadline = jnp.where(reward >= carry.goal, step + patience.steps, carry.deadline)
        totals = reward, goal, deadline, carry.steps_in_contact + touched
        return _Carry(step, state, policy_state, *totals, recorded, positions)

    with _whole_products():
        policy_state, first_step = policy.start(params), jnp.int32(0)
        first_result = policy.act(params, policy_state, first_view, first_step)
    action_shape = checked_action_shape(policy_state, first_result, first_view.body.shape)
    start = _Carry(
        step=first_step,
        state=first,
        policy_state=policy_state,
        reward=jnp.where(first.done, jnp.nan, 0).astype(real),  # done already: an invalid body
        goal=jnp.asarray(patience.gain, real),
        deadline=patience.steps,
        steps_in_contact=jnp.int32(0),
        actions=jnp.ones((length, *action_shape), real),
        positions=first.motion.positions[None].repeat(length + 1, 0) if record_positions else None,
    )
    end = jax.lax.while_loop(lambda carry: any_in_batch(~carry.state.done), advance, start)
    last_view = member.view(end.state)
    final_centre = last_view.robot.centre
    item_displacement = item_offset = jnp.zeros_like(final_centre)
    if member.task.item:
        item_displacement = last_view.item.centre - first_view.item.centre
        item_offset = last_view.item.centre - final_centre
    return EpisodeResult(
        reward=end.reward,
        steps=end.state.steps,
        status=end.state.status,
        finished=end.state.finished,
        sink_depth=end.state.sink_depth,
        final_centre=final_centre,
        displacement=final_centre - first_view.robot.centre,
        energy=_energy(end.actions, first_view.body.ravel(), end.state.steps),
        contact=end.steps_in_contact.astype(real) / jnp.maximum(end.state.steps, 1),
        actions=end.actions,
        positions=end.positions,
        item_displacement=item_displacement,
        item_offset=item_offset,
    )
