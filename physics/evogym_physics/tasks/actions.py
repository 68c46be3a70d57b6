"""Between EvoGym's actions, one for each actuator, and actions laid out on the body's grid.

Actuators count in reading order. A CONTRACTILE cell, which EvoGym lacks, takes two actions:
horizontal, then vertical.
"""

import math
import warnings
from functools import cache
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.errors import InputError
from evogym_physics.world.voxels import CONTRACTILE, H_ACT, V_ACT


def driven_axes(body: ArrayLike) -> np.ndarray:
    """(..., H, W, 2) bool: whether each cell's horizontal and vertical axis takes an action."""
    return np.stack([np.isin(body, (code, CONTRACTILE)) for code in (H_ACT, V_ACT)], axis=-1)


def action_slots(bodies: np.ndarray) -> np.ndarray:
    """(N, slots) bool: which take an action. A cell has one slot, or two if any is CONTRACTILE."""
    is_driven = driven_axes(bodies)
    return (is_driven if CONTRACTILE in bodies else is_driven.any(axis=-1)).reshape(len(bodies), -1)


def to_cell_actions(body: ArrayLike, actions: ArrayLike) -> np.ndarray:
    """From EvoGym's actions, (..., actuators), to those of `evaluate_actions`, (..., H, W, 2)."""
    is_driven, values = driven_axes(body), np.asarray(actions, float)
    if values.shape[-1:] != (is_driven.sum(),):
        raise InputError(
            f"the actions have shape {values.shape}; this body has {is_driven.sum()} actuators."
            " Give one number for each on the last axis."
        )
    cell_actions = np.ones(values.shape[:-1] + is_driven.shape)
    cell_actions[..., is_driven] = values
    return cell_actions


def from_cell_actions(body: ArrayLike, cell_actions: ArrayLike) -> np.ndarray:
    """From actions on the grid, (T, H, W) or (T, H, W, 2), to EvoGym's, (T, actuators)."""
    is_driven, values = driven_axes(body), np.asarray(cell_actions, float)
    if values.shape[1:] not in (is_driven.shape, is_driven.shape[:2]):
        raise InputError(
            f"the actions have shape {values.shape}; this body has shape {is_driven.shape[:2]}."
            " Give (T, H, W) or (T, H, W, 2)."
        )
    per_axis = values if values.ndim == 4 else np.stack([values, values], axis=-1)
    return per_axis[:, is_driven]


def check_action_offset(offset: float) -> float:
    if not isinstance(offset, Real) or not math.isfinite(offset):
        raise InputError(
            f"action_offset is {offset!r}. Give one finite number: 1 for actions that were made"
            " for EvoGym before 2.0."
        )
    return float(offset)


def clips_low(actions: np.ndarray) -> np.ndarray:
    """Whether all along the last axis are at or below the lowest action, rounded to float32."""
    return actions.max(axis=-1) <= float(np.float32(LOWEST_ACTION))


@cache
def warn_of_old_actions() -> None:
    """For an episode whose actions all clipped low. It speaks once in a process."""
    warnings.warn(
        f"every action of an episode was {LOWEST_ACTION} or less, so the robot only contracted:"
        f" actions are clipped to [{LOWEST_ACTION}, {HIGHEST_ACTION}]. Before 2.0, EvoGym added 1"
        " to each. If yours are meant that way, from -0.4 to 0.6, give action_offset=1.",
        stacklevel=2,
    )
