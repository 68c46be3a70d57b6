"""Goals, rest lengths and the pull of springs."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.batching import gather
from evogym_physics.engine.fusion import stored, sum_over_rows
from evogym_physics.engine.plan import Spokes
from evogym_physics.engine.vectors import Vectors, from_pairs, length_of, scaled
from evogym_physics.errors import InputError
from evogym_physics.types import ActuatorInfo, SimState, SpringTopology


class Springs(NamedTuple):
    """The spokes as they are at the start of a substep. All are (D, P)."""

    far_ends: Array
    vectors: Vectors
    rest_lengths: Array
    stiffness: Array


def spokes_of(topology: SpringTopology, initial_lengths: Array, spring_mask: Array) -> Spokes:
    slots, count = jnp.asarray(topology.point_springs).T, len(spring_mask)
    springs = slots % count
    is_used = (slots < 2 * count) & gather(spring_mask, springs)
    far_ends = gather(jnp.concatenate([topology.b_idx, topology.a_idx]), slots % (2 * count))
    return Spokes(
        springs,
        far_ends=jnp.where(is_used, far_ends, jnp.arange(slots.shape[1], dtype=jnp.int32)),
        initial_lengths=jnp.where(is_used, gather(initial_lengths, springs), 0),
    )


def on_spokes(spring_values: Array, spokes: Spokes) -> Array:
    """(S,) values as (D, P); 0 in an unused slot."""
    return jnp.where(spokes.is_used, gather(spring_values, spokes.springs), 0)


def vectors_to(far_ends: Array, is_used: Array, ends: Vectors, positions: Vectors) -> Vectors:
    """Along springs, from the given ends; 1 in an unused slot, so that gradients stay finite."""
    return jnp.where(is_used, gather(positions, far_ends) - ends, 1)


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


def _rest_lengths(vectors: Vectors, goals: Array, constants: PhysicsConstants) -> Array:
    """Every spring, actuated or not, rests a little nearer its goal than it is now."""
    length = length_of(vectors)
    return length + constants.actuator_convergence * (goals - length)


@jax.named_scope("rest_lengths")
def springs_towards(
    goals: Array, positions: Vectors, spokes: Spokes, stiffness: Array, constants: PhysicsConstants
) -> Springs:
    """Stage 2. The goals are (D, P)."""
    vectors = stored(vectors_to(spokes.far_ends, spokes.is_used, positions, positions))
    rest_lengths = stored(_rest_lengths(vectors, goals, constants))
    return Springs(spokes.far_ends, vectors, rest_lengths, stiffness)


def update_actuators(
    state: SimState, topology: SpringTopology, constants: PhysicsConstants
) -> SimState:
    """Stage 2. Every spring, actuated or not, rests a little nearer its goal than it is now."""
    positions = from_pairs(state.positions)
    vectors = jnp.where(state.spring_mask, positions[topology.a_idx] - positions[topology.b_idx], 1)
    rest = _rest_lengths(vectors, state.spring_rest_length_goal, constants)
    return state._replace(
        spring_rest_length=jnp.where(state.spring_mask, rest, state.spring_init_rest_length)
    )


def springs_of(state: SimState, topology: SpringTopology) -> Springs:
    """With the rest lengths that the state holds."""
    spokes = spokes_of(topology, state.spring_init_rest_length, state.spring_mask)
    positions = from_pairs(state.positions)
    return Springs(
        spokes.far_ends,
        vectors_to(spokes.far_ends, spokes.is_used, positions, positions),
        on_spokes(state.spring_rest_length, spokes),
        on_spokes(state.spring_const, spokes),
    )


def _pull(
    far_ends: Array,
    vector: Vectors,
    rest_length: Array,
    stiffness: Array,
    velocities: Vectors,
    time: Array | None,
) -> Vectors:
    if time is not None:
        # Far from the origin, float32 would lose a small shift that was added to a position.
        vector += scaled(gather(velocities, far_ends) - velocities, time)
    length = length_of(vector)
    # XLA gives a quotient that is used twice a kernel of its own, so the product comes last.
    return scaled(vector, stiffness * ((length - rest_length) / length))


def spring_forces(springs: Springs, velocities: Vectors, time: Array | None) -> Vectors:
    """(P,): the pull on each point, once all have moved at these velocities for that time."""
    return sum_over_rows(_pull, springs, (velocities, time))
