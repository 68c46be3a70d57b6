"""What an episode is made of, in padded arrays: its setting, its state, and views of them."""

from enum import IntEnum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.grid import precompute_grid
from evogym_physics.build.linked import linked_mesh, spread_over_grid
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.rounding import for_jax
from evogym_physics.build.template import ROBOT_ID
from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.engine.plan import Plan
from evogym_physics.engine.springs import actuator_goals
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.mirror import Mirror
from evogym_physics.tasks.scans import StaticColumns, TerrainPoints
from evogym_physics.tasks.view import ObjectView, View
from evogym_physics.types import ActuatorInfo, Motion
from evogym_physics.world.bodies import get_full_connectivity
from evogym_physics.world.links import check_connections


class Status(IntEnum):
    """Why an episode ended."""

    RUNNING = 0
    TIME_LIMIT = 1
    END_RULE = 2  # one of the task's own: a finish line, a fall
    UNSTABLE = 3  # the robot folded onto itself; the step is dropped and costs 3
    INVALID_BODY = 4  # in pieces, or without an actuator; never stepped, and evaluated as NaN
    NON_FINITE = 5  # a NaN action or a blow-up; the step is dropped and costs 3
    SUNK = 6  # a corner sank deeper into another object than the limit that was asked for
    BUFFER_FULL = 7  # more contacts than the JAX backend has room for; the reward is NaN


class Setting(NamedTuple):
    """What stays the same through an episode."""

    plan: Plan
    actuators: ActuatorInfo  # two slots for each cell of the body's grid, horizontal first
    robot_order: Array  # (R,) int; the robot has the first R points
    item_points: Array  # int
    columns: StaticColumns | None
    body: Array  # these two and `robot_order` are those of the robot as the task sees it
    corners: Array
    mirror: Mirror | None
    is_valid: Array  # () bool, the body is
    world_index: Array  # () int, which of the task's worlds this is
    moving_leans: Array | int = 0  # see TerrainPoints


class Limits(NamedTuple):
    """What ends an episode, besides the task's rules."""

    steps: Any
    sink_depth: Any


class EpisodeState(NamedTuple):
    """What changes in the episodes of a Batch. Every array in it has a leading axis of N."""

    motion: Motion  # of the robot's points, then of the other moving objects'
    steps: Int[Array, "*N"]  # control steps taken
    status: Int[Array, "*N"]  # a Status
    finished: Bool[Array, "*N"]  # the task's goal was reached
    sink_depth: Float[Array, "*N"]  # the deepest so far
    memory: Any  # the task's own
    touching: Bool[Array, "*N P"]  # the points that met another object in the last step
    shift: Float[Array, "*N 2"] | None = None  # how far a jitter moved the spawn
    setting: Setting | None = None  # the drawn world's tables, if the task has several

    @property
    def done(self) -> Bool[Array, "*N"]:
        """Whether it has ended, for whatever reason."""
        return self.status != Status.RUNNING

    @property
    def truncated(self) -> Bool[Array, "*N"]:
        """Whether the time limit, and nothing else, ended it. A learner should bootstrap."""
        return self.status == Status.TIME_LIMIT

    @property
    def terminated(self) -> Bool[Array, "*N"]:
        """Whether an end rule or a failure ended it."""
        return self.status > Status.TIME_LIMIT


_compiled_dense_mesh = jax.jit(
    lambda body, spawn: dense_mesh(body, precompute_grid(*body.shape), *spawn), static_argnums=1
)


def cut_links_mesh(task: Task, body: np.ndarray, connections: Any) -> Mesh | None:
    """The mesh of a body that leaves some neighbours unlinked, which the dense grid cannot hold."""
    links = check_connections(body, connections, source="the body")
    if links.size == get_full_connectivity(body).size:
        return None
    return for_jax(spread_over_grid(linked_mesh(body, links, *task.spawn, ROBOT_ID), body))


def robot_mesh(task: Task, body: Array | np.ndarray) -> Mesh:
    return _compiled_dense_mesh(body, tuple(task.spawn))


def view_of(setting: Setting, state: EpisodeState) -> View:
    initial, motion = setting.plan.state, state.motion
    positions, velocities, at_first = motion.positions, motion.velocities, initial.positions
    mask, touching, robot_points = initial.point_mask, state.touching, len(setting.robot_order)
    if mirror := setting.mirror:
        positions, at_first = mirror.positions(positions), mirror.positions(at_first)
        velocities, touching = mirror.vectors(velocities), touching[mirror.twins]
        mask = mirror.mask

    def object_view(points: slice | Array, order: Array) -> ObjectView:
        states = positions[points], velocities[points], at_first[points]
        return ObjectView(*states, mask[points], order, touching[points])

    return View(
        robot=object_view(slice(robot_points), setting.robot_order),
        item=object_view(setting.item_points, jnp.arange(len(setting.item_points))),
        terrain=TerrainPoints(
            setting.columns, positions[robot_points:], setting.moving_leans, state.steps == 0
        ),
        step=state.steps,
        memory=state.memory,
        body=setting.body,
        corners=setting.corners,
    )


def goals_for(setting: Setting, cell_actions: Array) -> Array:
    """From one action for each cell, which drives all its axes, or from one for each axis."""
    cells = len(setting.actuators.cell_spring_indices) // 2
    if setting.mirror:
        cell_actions = cell_actions.reshape(*setting.body.shape, -1)[:, ::-1]
    actions = jnp.clip(cell_actions.reshape(cells, -1), LOWEST_ACTION, HIGHEST_ACTION)
    actions = jnp.broadcast_to(actions, (cells, 2)).ravel()
    return actuator_goals(setting.plan.state.spring_init_rest_length, setting.actuators, actions)
