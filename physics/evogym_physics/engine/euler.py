"""Stage 3, the other way: symplectic Euler."""

import jax
import jax.numpy as jnp

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.integrator import compute_forces
from evogym_physics.types import SimState, SpringTopology


@jax.named_scope("euler")
def symplectic_euler_step(
    state: SimState, topology: SpringTopology, constants: PhysicsConstants
) -> SimState:
    """Advances the velocities by dt, and then the positions with the new velocities."""
    dt = jnp.where(state.fixed | ~state.point_mask[:, None], 0, constants.dt)
    velocities = state.velocities + dt * compute_forces(state, topology, constants) / state.masses
    return state._replace(positions=state.positions + dt * velocities, velocities=velocities)
