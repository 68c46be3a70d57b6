"""Stage 3, the other way: symplectic Euler."""

import jax

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.integrator import System, acceleration, integrate_state
from evogym_physics.engine.vectors import Vectors, scaled, where_by_axis
from evogym_physics.types import SimState, SpringTopology


@jax.named_scope("euler")
def symplectic_euler(system: System) -> tuple[Vectors, Vectors]:
    x, v, dt = system.positions, system.velocities, system.constants.dt
    is_free = system.points.is_free
    v = stored(where_by_axis(is_free, v + scaled(acceleration(system, v, v), dt), v))
    return where_by_axis(is_free, x + scaled(v, dt), x), v


def symplectic_euler_step(
    state: SimState, topology: SpringTopology, constants: PhysicsConstants
) -> SimState:
    """Advances the velocities by dt, and then the positions with the new velocities."""
    return integrate_state(symplectic_euler, state, topology, constants)
