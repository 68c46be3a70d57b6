"""Stepping a SimState: the documented face of `step`."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP, PhysicsConstants
from evogym_physics.engine.backend import make_plan, step
from evogym_physics.engine.plan import Plan
from evogym_physics.engine.springs import set_actuator_goals, update_actuators
from evogym_physics.types import (
    ActuatorInfo,
    CollisionData,
    Motion,
    SimState,
    SpringTopology,
    StaticColliderData,
)


def full_state(plan: Plan, motion: Motion, goals: Array) -> SimState:
    """The SimState after a step towards `goals` that ended in `motion`."""
    # Rest lengths have no memory: they follow from where the last substep began.
    began_at = motion.positions - plan.constants.dt * motion.velocities_true
    state = plan.state._replace(
        positions=began_at,
        spring_rest_length_goal=goals,
        external_forces=jnp.zeros_like(began_at),
    )
    return motion.applied_to(update_actuators(state, plan.topology, plan.constants))


@partial(jax.jit, static_argnames=("substeps", "backend"))
def _advance(
    state: SimState,
    topology: SpringTopology,
    constants: PhysicsConstants,
    cells: CollisionData | None,
    terrain: StaticColliderData | None,
    forces: ArrayLike | None,
    substeps: int,
    backend: str,
) -> SimState:
    plan = make_plan(state, topology, constants, cells, terrain, backend=backend)
    goals = state.spring_rest_length_goal
    motion, report = step(
        plan, Motion.of(state, constants), goals, external_forces=forces, substeps=substeps
    )
    # A SimState has no room for a status, and a wrong state must not look right.
    failed = report.overflow | report.non_finite
    motion = motion._replace(positions=jnp.where(failed, jnp.nan, motion.positions))
    return full_state(plan, motion, goals)


def physics_substep(
    state: SimState,
    topology: SpringTopology,
    constants: PhysicsConstants,
    collision_data: CollisionData | None = None,
    static_collider_data: StaticColliderData | None = None,
    *,
    external_forces: ArrayLike | None = None,
    backend: str = "auto",
) -> SimState:
    """One substep towards the state's goals. It searches for contacts anew: prefer `env_step`."""
    return _advance(
        state,
        topology,
        constants,
        collision_data,
        static_collider_data,
        external_forces,
        1,
        backend,
    )


def env_step(
    state: SimState,
    topology: SpringTopology,
    constants: PhysicsConstants,
    action: ArrayLike | None,
    actuator_info: ActuatorInfo,
    collision_data: CollisionData | None = None,
    static_collider_data: StaticColliderData | None = None,
    *,
    external_forces: ArrayLike | None = None,
    physics_substeps: int = PHYSICS_UPDATES_PER_STEP,
    backend: str = "auto",
) -> SimState:
    """One control step. Positions are NaN after one that failed.

    The action is not clipped; None keeps the state's goals. `external_forces`, (P, 2), are held
    through the step.
    """
    if action is not None:
        state = set_actuator_goals(state, actuator_info, action)
    return _advance(
        state,
        topology,
        constants,
        collision_data,
        static_collider_data,
        external_forces,
        physics_substeps,
        backend,
    )


def make_episode_step(
    topology: SpringTopology,
    constants: PhysicsConstants,
    actuator_info: ActuatorInfo,
    collision_data: CollisionData | None = None,
    static_collider_data: StaticColliderData | None = None,
    *,
    physics_substeps: int = PHYSICS_UPDATES_PER_STEP,
    backend: str = "auto",
) -> Callable[[SimState, Array], tuple[SimState, Array]]:
    """`env_step` as a body for `jax.lax.scan`: (state, action) -> (state, positions)."""

    def episode_step(state: SimState, action: Array) -> tuple[SimState, Array]:
        state = env_step(
            state,
            topology,
            constants,
            action,
            actuator_info,
            collision_data,
            static_collider_data,
            physics_substeps=physics_substeps,
            backend=backend,
        )
        return state, state.positions

    return episode_step
