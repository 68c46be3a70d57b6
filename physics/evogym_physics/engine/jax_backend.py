"""A control step in JAX: the readable definition of the physics."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import LARGEST_COORDINATE, RK4, SYMPLECTIC_EULER
from evogym_physics.engine import stiction
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.engine.candidates import Candidates, search, still_hold
from evogym_physics.engine.contact import contact_forces
from evogym_physics.engine.euler import symplectic_euler_step
from evogym_physics.engine.instability import is_unstable
from evogym_physics.engine.integrator import rk4_step
from evogym_physics.engine.limits import limit_lengths, limit_rigid_sides, rigid_levels
from evogym_physics.engine.plan import Plan, RigidLevels
from evogym_physics.engine.springs import update_actuators
from evogym_physics.types import Motion, SimState, StepReport

_INTEGRATORS = {RK4: rk4_step, SYMPLECTIC_EULER: symplectic_euler_step}


def substep(
    plan: Plan, state: SimState, motion: Motion, candidates: Candidates | None
) -> tuple[Motion, StepReport]:
    """`state` holds the goals, and the user's forces in `external_forces`."""
    topology, constants, start = plan.topology, plan.constants, motion.positions
    on_floor = state.point_mask & (start[:, 1] < 0)
    report = _all_clear(state)._replace(touching=on_floor)
    state, grips = motion.applied_to(state), None

    if candidates is not None and plan.cells is not None:
        forces, depth, touching = contact_forces(
            candidates.contacts, start, state.velocities_true, constants
        )
        has_stiction = constants.has_terrain_stiction or constants.has_floor_stiction
        if has_stiction and plan.terrain is not None:
            grips = stiction.find_grips(candidates.contacts, state, plan.terrain, constants)
            forces += grips.extra_forces
        state = state._replace(external_forces=state.external_forces + forces)
        report = report._replace(
            unstable=is_unstable(candidates, start, plan.cells),
            overflow=candidates.overflow,
            sink_depth=depth,
            touching=touching | on_floor,
        )

    state = update_actuators(state, topology, constants)
    state = _INTEGRATORS[constants.integrator](state, topology, constants)

    is_free = ~state.fixed & state.point_mask[:, None]
    lengths, mask = state.spring_init_rest_length, state.spring_mask
    positions = limit_lengths(state.positions, is_free, topology, lengths, mask, constants)
    assert isinstance(plan.prepared, RigidLevels)
    positions = limit_rigid_sides(positions, is_free, plan.prepared, constants)

    motion = motion._replace(positions=positions, velocities=state.velocities)
    if grips is not None and motion.friction is not None:
        motion = stiction.remember(grips, motion, start, is_free, constants)
    return motion._replace(velocities_true=(motion.positions - start) / constants.dt), report


def _all_clear(state: SimState) -> StepReport:
    no = jnp.array(False)
    return StepReport(
        no, no, no, jnp.zeros((), state.positions.dtype), jnp.zeros_like(state.point_mask)
    )


def _expired_candidates(plan: Plan) -> Candidates | None:
    """Lists of the right shapes that hold nowhere, so that the search is compiled only once."""
    if plan.cells is None:
        return None
    shapes = jax.eval_shape(search, plan.state.positions, plan.cells, plan.terrain)
    return jax.tree.map(lambda shape: jnp.zeros(shape.shape, shape.dtype), shapes)


# The two checkpoints make a gradient store one Motion for each control step, and no more.
@partial(jax.jit, static_argnames="substeps")
@partial(jax.checkpoint, static_argnums=5)
def _step(
    plan: Plan, motion: Motion, goals: Array, forces: Array, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    state = plan.state._replace(spring_rest_length_goal=goals, external_forces=forces)
    Carry = tuple[Motion, Candidates | None, StepReport]

    def advance(carry: Carry, _: None) -> tuple[Carry, None]:
        motion, candidates, so_far = carry
        if candidates is not None:
            cells = plan.cells
            assert cells is not None
            # A batch searches together. That changes no result, only the lists' unused slots.
            candidates = jax.lax.cond(
                any_in_batch(active & ~still_hold(candidates, motion.positions)),
                lambda _: search(motion.positions, cells, plan.terrain),
                lambda held: held,
                candidates,
            )
        motion, report = jax.checkpoint(substep, prevent_cse=False)(plan, state, motion, candidates)
        return (motion, candidates, jax.tree.map(jnp.maximum, so_far, report)), None

    start = motion, _expired_candidates(plan), _all_clear(state)
    (moved, _, report), _ = jax.lax.scan(advance, start, length=substeps)
    is_sane = (abs(moved.positions) < LARGEST_COORDINATE) | ~state.point_mask[:, None]
    report = report._replace(non_finite=~is_sane.all())
    return jax.tree.map(
        lambda new, old: jnp.where(active, new, old), (moved, report), (motion, _all_clear(state))
    )


def prepare(plan: Plan) -> Plan:
    state = plan.state
    is_rigid = state.rigid_spring_mask & state.spring_mask
    return plan._replace(
        prepared=rigid_levels(plan.topology, state.spring_init_rest_length, is_rigid)
    )


def step(
    plan: Plan, motion: Motion, goals: Array, forces: Array | None, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    forces = jnp.zeros_like(motion.positions) if forces is None else forces
    return _step(plan, motion, goals, forces, active, substeps)
