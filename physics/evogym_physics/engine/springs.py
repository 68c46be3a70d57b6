"""Goals, rest lengths and the pull of springs."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.batching import gather
from evogym_physics.errors import InputError
from evogym_physics.types import ActuatorInfo, SimState, SpringTopology


def spring_vectors(values: Array, topology: SpringTopology) -> Array:
    """(S, 2): the value at each spring's end a, less that at its end b."""
    return gather(values, topology.a_idx) - gather(values, topology.b_idx)


def lengths_of(vectors: Array, mask: Array) -> Array:
    """Lengths of (..., 2) vectors; 1 where masked out, so that gradients stay finite."""
    return jnp.sqrt(jnp.where(mask, vectors[..., 0] ** 2 + vectors[..., 1] ** 2, 1))


def sum_at_points(vectors: Array, topology: SpringTopology) -> Array:
    """(P, 2): each spring's vector, taken from its end a and given to its end b."""
    signed = jnp.concatenate([-vectors, vectors, jnp.zeros_like(vectors[:1])])
    # Spelled out, because the order of a reduction may change with the size of the batch.
    first, *rest = (gather(signed, springs) for springs in topology.point_springs.T)
    return sum(rest, first)


def actuator_goals(initial_lengths: Array, actuator_info: ActuatorInfo, action: ArrayLike) -> Array:
    """Each spring's initial length times the mean of the actions that name it."""
    actions = jnp.asarray(action, initial_lengths.dtype)
    slots = len(actuator_info.cell_spring_indices)
    if actions.shape != (slots,):
        raise InputError(f"action has shape {actions.shape}; this body takes shape ({slots},)")
    if slots == 0:
        return initial_lengths
    first, second = (jnp.where(a >= 0, actions[a], 0) for a in actuator_info.spring_actuators.T)
    mean = (first + second) / jnp.maximum(actuator_info.spring_act_count, 1)
    return initial_lengths * jnp.where(actuator_info.actuated_spring_mask, mean, 1)


def set_actuator_goals(state: SimState, actuator_info: ActuatorInfo, action: ArrayLike) -> SimState:
    """Actions are goal lengths over initial lengths, in reading order. They are not clipped."""
    goals = actuator_goals(state.spring_init_rest_length, actuator_info, action)
    return state._replace(spring_rest_length_goal=goals)


@jax.named_scope("rest_lengths")
def update_actuators(
    state: SimState, topology: SpringTopology, constants: PhysicsConstants
) -> SimState:
    """Stage 2. Every spring, actuated or not, rests a little nearer its goal than it is now."""
    length = lengths_of(spring_vectors(state.positions, topology), state.spring_mask)
    rest = length + constants.actuator_convergence * (state.spring_rest_length_goal - length)
    return state._replace(
        spring_rest_length=jnp.where(state.spring_mask, rest, state.spring_init_rest_length)
    )


def spring_forces(vectors: Array, state: SimState, topology: SpringTopology) -> Array:
    """(P, 2): the pull of springs that lie along the given vectors."""
    length = lengths_of(vectors, state.spring_mask)
    tension = jnp.where(state.spring_mask, state.spring_const, 0) * (
        length - state.spring_rest_length
    )
    return sum_at_points((tension / length)[:, None] * vectors, topology)
