"""Actions with one number for each axis of a cell, which is how CONTRACTILE cells are driven."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.build.tables import two_axis_actuators
from evogym_physics.engine.springs import set_actuator_goals
from evogym_physics.errors import InputError
from evogym_physics.types import PerAxisActuatorInfo, SimState


def _set_goals(
    state: SimState, h_pairs: Array, v_pairs: Array, h_action: ArrayLike, v_action: ArrayLike
) -> SimState:
    h, v = jnp.asarray(h_action), jnp.asarray(v_action)
    if not h.shape == v.shape == h_pairs.shape[:1]:
        raise InputError(
            f"the actions have shapes {h.shape} and {v.shape}; this body takes {h_pairs.shape[:1]}"
            " for each axis, one entry for each cell of its grid"
        )
    actuators = two_axis_actuators(h_pairs, v_pairs, len(state.spring_mask))
    return set_actuator_goals(state, actuators, jnp.stack([h, v], axis=1).ravel())


def set_per_axis_goals(
    state: SimState, info: PerAxisActuatorInfo, h_action: ArrayLike, v_action: ArrayLike
) -> SimState:
    """Each action has an entry for every cell of the robot's grid, in reading order.

    `h_action` reaches H_ACT and CONTRACTILE cells, `v_action` V_ACT and CONTRACTILE cells. Follow
    it with `physics_substep`, or with `env_step` and the action None, which keeps the goals.
    """
    return _set_goals(state, info.h_spring_pairs, info.v_spring_pairs, h_action, v_action)


def set_per_axis_goals_compact(
    state: SimState,
    info: PerAxisActuatorInfo,
    h_action_compact: ArrayLike,
    v_action_compact: ArrayLike,
) -> SimState:
    """`set_per_axis_goals`, with the entries in the order of `info`'s compact cell indices."""
    pairs = info.h_compact_spring_pairs, info.v_compact_spring_pairs
    return _set_goals(state, *pairs, h_action_compact, v_action_compact)
