"""What rewards, end rules, observations and controllers see of a world at one moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax.numpy as jnp
from jax import Array

from evogym_physics.errors import InputError
from evogym_physics.tasks.geometry import compute_orientation, hull_area, masked_mean
from evogym_physics.tasks.scans import TerrainPoints


@dataclass(frozen=True)
class ObjectView:
    """The points of one object, and measures of them in world units. Unused ones cost nothing."""

    positions: Array  # (n, 2)
    velocities: Array  # (n, 2), the integrator's
    initial_positions: Array  # (n, 2)
    mask: Array  # (n,) bool, False on padding
    order: Array  # (n,) int, EvoGym's order of the points, padding last
    touching: Array  # (n,) bool, whether it met another object during the last step

    @cached_property
    def centre(self) -> Array:
        """(2,): the mean of the points."""
        if len(self.positions) == 0:
            raise InputError("the task looks at an item, but names none. Give it item=NAME.")
        return masked_mean(self.positions, self.mask)

    @property
    def x(self) -> Array:
        return self.centre[0]

    @property
    def y(self) -> Array:
        return self.centre[1]

    @property
    def velocity(self) -> Array:
        return masked_mean(self.velocities, self.mask)

    @cached_property
    def angle(self) -> Array:
        """EvoGym's orientation, in [0, 2π]. Deformation alone adds to it."""
        return compute_orientation(self.positions, self.initial_positions, self.mask)

    @property
    def size(self) -> Array:
        """(2,): the width and height of the bounding box."""
        is_point = self.mask[:, None]
        highest = self.positions.max(axis=0, where=is_point, initial=-jnp.inf)
        return highest - self.positions.min(axis=0, where=is_point, initial=jnp.inf)

    @property
    def area(self) -> Array:
        """Of the convex hull."""
        return hull_area(self.positions, self.mask)

    @property
    def offsets(self) -> Array:
        """(2, n): x and y of each point less the centre, in EvoGym's order, then zeros."""
        return jnp.where(self.mask[:, None], self.positions - self.centre, 0)[self.order].T


@dataclass(frozen=True)
class View:
    robot: ObjectView
    item: ObjectView  # the task's item; it has no points if the task names none
    terrain: TerrainPoints  # every point but the robot's
    step: Array  # () int, the control steps taken so far
    memory: Any  # the task's own, if it keeps any
    body: Array  # (H, W) int, the robot's voxel codes, top row first
    corners: Array  # (*body.shape, 4) int, into the robot's points: anticlockwise from bottom left
