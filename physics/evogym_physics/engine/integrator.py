"""Stage 3: the forces on a point, and classic RK4."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.plan import Points
from evogym_physics.engine.springs import Springs, spring_forces, springs_of
from evogym_physics.engine.stiction import ground_friction
from evogym_physics.engine.vectors import (
    Vectors,
    from_pairs,
    scaled,
    to_pairs,
    vectors,
    where_by_axis,
)
from evogym_physics.types import SimState, SpringTopology


class System(NamedTuple):
    """What an integrator starts from. All but the first two are held through a substep."""

    positions: Vectors
    velocities: Vectors
    external_forces: Vectors  # contact's and the user's
    springs: Springs
    points: Points
    constants: PhysicsConstants


Integrator = Callable[[System], tuple[Vectors, Vectors]]  # gives positions and velocities


def points_of(state: SimState) -> Points:
    return Points(state.masses.T, ~state.fixed.T & state.point_mask)


def _floor_forces(heights: Array, velocities: Vectors, constants: PhysicsConstants) -> Vectors:
    """The solid plane y = 0."""
    push = -constants.collision_const_ground * heights
    grip = constants.dynamic_friction_const * push
    friction = -constants.ground_friction_const * grip * jnp.tanh(grip * velocities.real)
    if constants.has_ground_stiction:
        friction = ground_friction(friction, velocities.real, push, constants)
    support = push - constants.ground_vel_damping * velocities.imag
    return jnp.where(heights < 0, vectors(friction, support), 0)


@jax.jit
def _forces(system: System, velocities: Vectors, drift: Vectors, time: Array | None) -> Vectors:
    """On points that have these velocities, and have moved by `drift` times `time`, if any."""
    constants, heights = system.constants, system.positions.imag
    if time is not None:
        heights += time * drift.imag
    weight = vectors(jnp.zeros_like(heights), -constants.gravity * system.points.masses[1])
    drag = scaled(velocities, -constants.viscous_drag)
    floor = _floor_forces(heights, velocities, constants)
    pull = spring_forces(system.springs, drift, time)
    return pull + (system.external_forces + weight + drag + floor)


def acceleration(
    system: System, velocities: Vectors, drift: Vectors, time: Array | None = None
) -> Vectors:
    forces, masses = _forces(system, velocities, drift, time), system.points.masses
    return vectors(forces.real / masses[0], forces.imag / masses[1])


@jax.named_scope("rk4")
def rk4(system: System) -> tuple[Vectors, Vectors]:
    x, v1, dt = system.positions, system.velocities, jnp.asarray(system.constants.dt)
    v2 = stored(v1 + scaled(acceleration(system, v1, v1), dt / 2))
    v3 = stored(v1 + scaled(acceleration(system, v2, v1, dt / 2), dt / 2))
    v4 = stored(v1 + scaled(acceleration(system, v3, v2, dt / 2), dt))
    a4 = acceleration(system, v4, v3, dt)

    # dt/6 · (a1 + 2·a2 + 2·a3 + a4), with the first three read back from the velocities.
    gain = scaled((v2 - v1) + scaled(v3 - v1, 2) + (v4 - v1), 1 / 3) + scaled(a4, dt / 6)
    shift = scaled(v1 + scaled(v2 + v3, 2) + v4, dt / 6)
    # Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
    is_free = system.points.is_free
    return where_by_axis(is_free, x + shift, x), where_by_axis(is_free, v1 + gain, v1)


def _system_of(state: SimState, topology: SpringTopology, constants: PhysicsConstants) -> System:
    x, v, forces = map(from_pairs, (state.positions, state.velocities, state.external_forces))
    return System(x, v, forces, springs_of(state, topology), points_of(state), constants)


def integrate_state(
    integrator: Integrator, state: SimState, topology: SpringTopology, constants: PhysicsConstants
) -> SimState:
    positions, velocities = integrator(_system_of(state, topology, constants))
    return state._replace(positions=to_pairs(positions), velocities=to_pairs(velocities))


def compute_forces(state: SimState, topology: SpringTopology, constants: PhysicsConstants) -> Array:
    """(P, 2): springs, `external_forces`, gravity, drag and the floor plane."""
    system = _system_of(state, topology, constants)
    forces = _forces(system, system.velocities, system.velocities, None)
    return to_pairs(jnp.where(state.point_mask, forces, 0))


def rk4_step(state: SimState, topology: SpringTopology, constants: PhysicsConstants) -> SimState:
    """Advances positions and velocities by dt, with rest lengths and `external_forces` held."""
    return integrate_state(rk4, state, topology, constants)
