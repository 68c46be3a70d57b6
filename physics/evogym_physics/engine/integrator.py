"""Stage 3: the forces on a point, and classic RK4."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.springs import spring_forces, spring_vectors
from evogym_physics.engine.stiction import ground_friction
from evogym_physics.types import SimState, SpringTopology


def floor_forces(positions: Array, velocities: Array, constants: PhysicsConstants) -> Array:
    """The solid plane y = 0."""
    height = positions[:, 1]
    push = -constants.collision_const_ground * height
    grip = constants.dynamic_friction_const * push
    friction = -constants.ground_friction_const * grip * jnp.tanh(grip * velocities[:, 0])
    if constants.has_ground_stiction:
        friction = ground_friction(friction, velocities[:, 0], push, constants)
    support = push - constants.ground_vel_damping * velocities[:, 1]
    return jnp.where((height < 0)[:, None], jnp.stack([friction, support], axis=1), 0)


def _point_forces(
    positions: Array, velocities: Array, state: SimState, constants: PhysicsConstants
) -> Array:
    weight = constants.gravity * state.masses * jnp.array([0, -1], positions.dtype)
    drag = -constants.viscous_drag * velocities
    return state.external_forces + weight + drag + floor_forces(positions, velocities, constants)


def compute_forces(state: SimState, topology: SpringTopology, constants: PhysicsConstants) -> Array:
    """(P, 2): springs, `external_forces`, gravity, drag and the floor plane."""
    pull = spring_forces(spring_vectors(state.positions, topology), state, topology)
    forces = pull + _point_forces(state.positions, state.velocities, state, constants)
    return jnp.where(state.point_mask[:, None], forces, 0)


@jax.named_scope("rk4")
def rk4_step(state: SimState, topology: SpringTopology, constants: PhysicsConstants) -> SimState:
    """Advances positions and velocities by dt, with rest lengths and `external_forces` held."""
    dt, x, v1 = constants.dt, state.positions, state.velocities
    vectors = spring_vectors(x, topology)

    def acceleration(shift: Array, velocity: Array) -> Array:
        # Far from the origin, float32 would lose a small shift that was added to a position.
        pull = spring_forces(vectors + spring_vectors(shift, topology), state, topology)
        return (pull + _point_forces(x + shift, velocity, state, constants)) / state.masses

    a1 = compute_forces(state, topology, constants) / state.masses
    v2 = v1 + dt / 2 * a1
    a2 = acceleration(dt / 2 * v1, v2)
    v3 = v1 + dt / 2 * a2
    a3 = acceleration(dt / 2 * v2, v3)
    v4 = v1 + dt * a3
    a4 = acceleration(dt * v3, v4)

    # Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
    stays = state.fixed | ~state.point_mask[:, None]
    return state._replace(
        positions=jnp.where(stays, x, x + dt / 6 * (v1 + 2 * (v2 + v3) + v4)),
        velocities=jnp.where(stays, v1, v1 + dt / 6 * (a1 + 2 * (a2 + a3) + a4)),
    )
