"""What rewards, end rules, observations and controllers see of a world at one moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from evogym_physics.errors import InputError
from evogym_physics.tasks.geometry import compute_orientation, hull_area, masked_mean
from evogym_physics.tasks.scans import TerrainPoints


@dataclass(frozen=True)
class ObjectView:
    """The points of one object, and measures of them in world units. Unused ones cost nothing."""

    positions: Float[Array, "n 2"]
    velocities: Float[Array, "n 2"]  # the integrator's
    initial_positions: Float[Array, "n 2"]
    mask: Bool[Array, " n"]  # False on padding
    order: Int[Array, " n"]  # EvoGym's order of the points, padding last
    touching: Bool[Array, " n"]  # whether it met another object during the last step

    @cached_property
    def centre(self) -> Float[Array, "2"]:
        """The mean of the points."""
        if len(self.positions) == 0:
            raise InputError("the task looks at an item, but names none. Give it item=NAME.")
        return masked_mean(self.positions, self.mask)

    @property
    def x(self) -> Float[Array, ""]:
        return self.centre[0]

    @property
    def y(self) -> Float[Array, ""]:
        return self.centre[1]

    @property
    def velocity(self) -> Float[Array, "2"]:
        return masked_mean(self.velocities, self.mask)

    @cached_property
    def angle(self) -> Float[Array, ""]:
        """EvoGym's orientation, in [0, 2π]. Deformation alone adds to it."""
        return compute_orientation(self.positions, self.initial_positions, self.mask)

    @property
    def size(self) -> Float[Array, "2"]:
        """The width and height of the bounding box."""
        is_point = self.mask[:, None]
        highest = self.positions.max(axis=0, where=is_point, initial=-jnp.inf)
        return highest - self.positions.min(axis=0, where=is_point, initial=jnp.inf)

    @property
    def area(self) -> Float[Array, ""]:
        """Of the convex hull."""
        return hull_area(self.positions, self.mask)

    @property
    def offsets(self) -> Float[Array, "2 n"]:
        """The x and y of each point less the centre, in EvoGym's order, then zeros."""
        return jnp.where(self.mask[:, None], self.positions - self.centre, 0)[self.order].T


@dataclass(frozen=True)
class View:
    """A world at one moment, as a task's functions and a controller see it."""

    robot: ObjectView
    item: ObjectView  # the task's item; it has no points if the task names none
    terrain: TerrainPoints  # every point but the robot's
    step: Int[Array, ""]  # the control steps taken so far
    memory: Any  # the task's own, if it keeps any
    body: Int[Array, "H W"]  # the robot's voxel codes, top row first
    corners: Int[Array, "H W 4"]  # into the robot's points: anticlockwise from bottom left
