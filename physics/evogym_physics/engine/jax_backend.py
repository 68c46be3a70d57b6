"""A control step in JAX: the readable definition of the physics."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import LARGEST_COORDINATE
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.engine.candidates import Candidates, search, still_hold
from evogym_physics.engine.contact import contact_forces, is_unstable
from evogym_physics.engine.integrator import rk4_step
from evogym_physics.engine.limits import limit_lengths, limit_rigid_sides
from evogym_physics.engine.plan import Plan, RigidLevels
from evogym_physics.engine.springs import update_actuators
from evogym_physics.types import Motion, SimState, StepReport


def substep(
    plan: Plan, state: SimState, candidates: Candidates | None
) -> tuple[Motion, StepReport]:
    topology, constants, start = plan.topology, plan.constants, state.positions
    forces, report = jnp.zeros_like(start), _all_clear(state)
    if candidates is not None and plan.cells is not None:
        forces, depth = contact_forces(candidates.contacts, start, state.velocities_true, constants)
        report = report._replace(
            unstable=is_unstable(candidates, start, plan.cells),
            overflow=candidates.overflow,
            sink_depth=depth,
        )
    state = state._replace(external_forces=forces)
    state = update_actuators(state, topology, constants)
    state = rk4_step(state, topology, constants)
    is_free = ~state.fixed & state.point_mask[:, None]
    lengths, mask = state.spring_init_rest_length, state.spring_mask
    positions = limit_lengths(state.positions, is_free, topology, lengths, mask, constants)
    assert isinstance(plan.prepared, RigidLevels)
    positions = limit_rigid_sides(positions, is_free, plan.prepared, constants)
    return Motion(positions, state.velocities, (positions - start) / constants.dt), report


def _all_clear(state: SimState) -> StepReport:
    no = jnp.array(False)
    return StepReport(no, no, no, jnp.zeros((), state.positions.dtype))


def _expired_candidates(plan: Plan) -> Candidates | None:
    """Lists of the right shapes that hold nowhere, so that the search is compiled only once."""
    if plan.cells is None:
        return None
    shapes = jax.eval_shape(search, plan.state.positions, plan.cells, plan.terrain)
    return jax.tree.map(lambda shape: jnp.zeros(shape.shape, shape.dtype), shapes)


@partial(jax.jit, static_argnames="substeps")  # so that one trace serves every task
def step(
    plan: Plan, motion: Motion, goals: Array, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    state = plan.state._replace(spring_rest_length_goal=goals)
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
        motion, report = substep(plan, motion.applied_to(state), candidates)
        return (motion, candidates, jax.tree.map(jnp.maximum, so_far, report)), None

    start = motion, _expired_candidates(plan), _all_clear(state)
    (moved, _, report), _ = jax.lax.scan(advance, start, length=substeps)
    is_sane = (abs(moved.positions) < LARGEST_COORDINATE) | ~state.point_mask[:, None]
    report = report._replace(non_finite=~is_sane.all())
    return jax.tree.map(
        lambda new, old: jnp.where(active, new, old), (moved, report), (motion, _all_clear(state))
    )
