"""RobotState and ObjectState: world units, seconds, and counter-clockwise radians in [-π, π].

`*batch` stands for any batch or time axes. Every field is zero, or False, where its mask is False.
Arrays are JAX's when computed, and NumPy's from a dict or a file, so that float64 survives.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Bool, Float

from evogym_physics.errors import InputError
from evogym_physics.states.kinematics import rotate, wrap
from evogym_physics.states.schema import Field, Schema, checked_arrays, to_plain
from evogym_physics.types import AnyArray

OBJECT_SCHEMA: Schema = {
    "position": Field(float, (2,)),
    "rotation": Field(float),
    "velocity": Field(float, (2,)),
    "angular_velocity": Field(float),
    "mask": Field(bool),
}
ROBOT_SCHEMA: Schema = {
    **{name: Field(kind, ("H", "W", *axes)) for name, (kind, axes) in OBJECT_SCHEMA.items()},
    "area": Field(float, ("H", "W")),
    "contact": Field(bool, ("H", "W")),
    "length_ratio": Field(float, ("H", "W", 2)),
    "length_rate": Field(float, ("H", "W", 2)),
    "force": Field(float, ("H", "W", 2)),
    "actuator_mask": Field(bool, ("H", "W", 2)),
}


class RobotState(NamedTuple):
    """Each voxel, on the body's grid, top row first. An actuator's axes are (width, height)."""

    position: Float[AnyArray, "*batch H W 2"]  # the mean of its corners
    rotation: Float[AnyArray, "*batch H W"]  # from upright
    velocity: Float[AnyArray, "*batch H W 2"]
    angular_velocity: Float[AnyArray, "*batch H W"]
    mask: Bool[AnyArray, "*batch H W"]  # where the body has a voxel
    area: Float[AnyArray, "*batch H W"]  # 0.01 at rest, negative if turned inside out
    contact: Bool[AnyArray, "*batch H W"]
    length_ratio: Float[AnyArray, "*batch H W 2"]  # length over rest length, mean of two sides
    length_rate: Float[AnyArray, "*batch H W 2"]  # of that ratio
    force: Float[AnyArray, "*batch H W 2"]  # towards the goal length; positive pushes outward
    actuator_mask: Bool[AnyArray, "*batch H W 2"]  # the driven axes

    def to_local(self, position: ArrayLike, rotation: ArrayLike = 0.0) -> "RobotState":
        """As seen from a frame at rest: one for all, or one for each entry of the first axes."""
        return _to_local(self, jnp.asarray(position), jnp.asarray(rotation))

    def to_dict(self) -> dict[str, Any]:
        """Nested lists, ready for JSON."""
        return _to_dict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "RobotState":
        remedy = "Give what RobotState.to_dict returns."
        return cls(**checked_arrays(values, ROBOT_SCHEMA, "the robot's state", remedy))


class ObjectState(NamedTuple):
    """The rigid motion that best fits each of K objects."""

    position: Float[AnyArray, "*batch K 2"]  # the mean of its points
    rotation: Float[AnyArray, "*batch K"]  # from how it was built
    velocity: Float[AnyArray, "*batch K 2"]
    angular_velocity: Float[AnyArray, "*batch K"]
    mask: Bool[AnyArray, "*batch K"]  # where there is an object

    def select(self, slot: int) -> "ObjectState":
        """One object, without the K axis. The robot is 0."""
        slots = self.mask.shape[-1] if self.mask.ndim else 0
        if not -slots <= slot < slots:
            raise InputError(f"there is no object {slot} among {slots}. The first is 0.")
        entry = (slice(None),) * (self.mask.ndim - 1) + (slot,)
        return ObjectState(*(field[entry] for field in self))

    def to_local(self, position: ArrayLike, rotation: ArrayLike = 0.0) -> "ObjectState":
        """As seen from a frame at rest: one for all, or one for each entry of the first axes."""
        return _to_local(self, jnp.asarray(position), jnp.asarray(rotation))

    def to_dict(self) -> dict[str, Any]:
        """Nested lists, ready for JSON."""
        return _to_dict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "ObjectState":
        remedy = "Give what ObjectState.to_dict returns."
        return cls(**checked_arrays(values, OBJECT_SCHEMA, "the objects' state", remedy))


class Snapshot(NamedTuple):
    """A trajectory at some times."""

    robot: RobotState
    objects: ObjectState
    points: Float[AnyArray, "*batch P 2"]  # a SimState's positions


_State = TypeVar("_State", RobotState, ObjectState)


def _to_dict(state: RobotState | ObjectState) -> dict[str, Any]:
    return {name: to_plain(field) for name, field in state._asdict().items()}


@jax.jit
def _to_local(state: _State, position: Array, rotation: Array) -> _State:
    shape = state.mask.shape

    def aligned(name: str, value: Array, last: tuple[int, ...]) -> Array:
        """Batch axes come first, so they line up from the left, unlike NumPy's."""
        batch = value.shape[: value.ndim - len(last)]
        fits = all(size in (1, wanted) for size, wanted in zip(batch, shape, strict=False))
        if not fits or len(batch) > len(shape) or value.shape[len(batch) :] != last:
            raise InputError(
                f"the frame's {name} has shape {value.shape}. Give shape {last}, or put the"
                f" state's first axes, out of {shape}, in front of that."
            )
        return value.reshape(batch + (1,) * (len(shape) - len(batch)) + last)

    origin = aligned("position", position, (2,))
    angle = aligned("rotation", rotation, ())
    return state._replace(
        position=jnp.where(state.mask[..., None], rotate(state.position - origin, -angle), 0),
        rotation=jnp.where(state.mask, wrap(state.rotation - angle), 0),
        velocity=rotate(state.velocity, -angle),
    )
