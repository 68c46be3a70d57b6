"""A control step in JAX: the readable definition of the physics."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import LARGEST_COORDINATE, RK4, SYMPLECTIC_EULER
from evogym_physics.engine import stiction
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.engine.candidates import Candidates, search, still_hold
from evogym_physics.engine.contact import ContactEffects, add_contacts
from evogym_physics.engine.euler import symplectic_euler
from evogym_physics.engine.instability import is_unstable
from evogym_physics.engine.integrator import System, points_of, rk4
from evogym_physics.engine.limits import limit_lengths, limit_rigid_sides, rigid_levels
from evogym_physics.engine.plan import JaxTables, Plan
from evogym_physics.engine.springs import on_spokes, spokes_of, springs_towards
from evogym_physics.engine.vectors import Vectors, from_pairs, to_pairs, vectors
from evogym_physics.types import FrictionMemory, Motion, StepReport

_INTEGRATORS = {RK4: rk4, SYMPLECTIC_EULER: symplectic_euler}


class _Moving(NamedTuple):
    """A Motion, in vectors."""

    positions: Vectors
    velocities: Vectors
    velocities_true: Vectors
    friction: FrictionMemory | None

    @staticmethod
    def of(motion: Motion) -> "_Moving":
        x, v, u = map(from_pairs, (motion.positions, motion.velocities, motion.velocities_true))
        return _Moving(x, v, u, motion.friction)

    def as_motion(self) -> Motion:
        x, v, u = map(to_pairs, (self.positions, self.velocities, self.velocities_true))
        return Motion(x, v, u, self.friction)


def _substep(
    plan: Plan,
    goals: Array,
    forces: Vectors,
    candidates: Candidates | None,
    now: _Moving,
    report: StepReport,
) -> tuple[_Moving, StepReport]:
    """`goals` are those of the spokes, and `forces` are the user's."""
    assert isinstance(plan.prepared, JaxTables)
    points, spokes, stiffness, levels = plan.prepared
    constants, start, grips = plan.constants, now.positions, None
    report = report._replace(touching=report.touching | (plan.state.point_mask & (start.imag < 0)))

    if candidates is not None and plan.cells is not None:
        so_far = ContactEffects(forces, report.touching, report.sink_depth)
        forces, touching, sink_depth = add_contacts(
            so_far, candidates.contacts, start, now.velocities_true, constants
        )
        has_stiction = constants.has_terrain_stiction or constants.has_floor_stiction
        if has_stiction and plan.terrain is not None:
            state = now.as_motion().applied_to(plan.state)
            grips = stiction.find_grips(candidates.contacts, state, plan.terrain, constants)
            forces += from_pairs(grips.extra_forces)
        report = report._replace(
            unstable=report.unstable | is_unstable(candidates, start, plan.cells),
            overflow=report.overflow | candidates.overflow,
            sink_depth=sink_depth,
            touching=touching,
        )

    springs = springs_towards(goals, start, spokes, stiffness, constants)
    system = System(start, now.velocities, forces, springs, points, constants)
    positions, velocities = _INTEGRATORS[constants.integrator](system)
    positions = limit_lengths(positions, points.is_free, spokes, constants)
    positions = limit_rigid_sides(positions, levels, constants)

    now = now._replace(positions=positions, velocities=velocities)
    if grips is not None and now.friction is not None:
        motion, is_free = now.as_motion(), points.is_free.T
        now = _Moving.of(stiction.remember(grips, motion, to_pairs(start), is_free, constants))
    moved = now.positions - start
    true = vectors(moved.real / constants.dt, moved.imag / constants.dt)
    return now._replace(velocities_true=true), report


def _renewed(candidates: Candidates, plan: Plan, positions: Vectors, active: Array) -> Candidates:
    """A batch searches together. That changes no result, only the lists' unused slots."""
    positions, cells, terrain = jax.lax.stop_gradient((positions, plan.cells, plan.terrain))
    # A loop of one round at most, because a `cond` would copy the lists that it keeps.
    return jax.lax.while_loop(
        lambda carry: carry[0],
        lambda _: (jnp.array(False), search(positions, cells, terrain)),
        (any_in_batch(active & ~still_hold(candidates, positions)), candidates),
    )[1]


# The two checkpoints make a gradient store one Motion for each control step, and no more.
@partial(jax.jit, static_argnames="substeps")
@partial(jax.checkpoint, static_argnums=5)
def _step(
    plan: Plan, motion: Motion, goals: Array, forces: Array, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    assert isinstance(plan.prepared, JaxTables)
    substep = jax.checkpoint(_substep, prevent_cse=False)
    held = plan, on_spokes(goals, plan.prepared.spokes), from_pairs(forces)
    Carry = tuple[Candidates | None, _Moving, StepReport]

    def advance(carry: Carry, _: None) -> tuple[Carry, None]:
        candidates, now, report = carry
        if candidates is not None:
            candidates = _renewed(candidates, plan, now.positions, active)
        now, report = substep(*held, candidates, now, report)
        return (candidates, now, report), None

    start, no, point_mask = _Moving.of(motion), jnp.array(False), plan.state.point_mask
    all_clear = StepReport(no, no, no, jnp.zeros((), goals.dtype), jnp.zeros_like(point_mask))
    expired = None  # with a reach of 0, lists hold nowhere
    if plan.cells is not None:
        shapes = jax.eval_shape(search, start.positions, plan.cells, plan.terrain)
        expired = jax.tree.map(jnp.zeros_like, shapes)
    (_, end, report), _ = jax.lax.scan(advance, (expired, start, all_clear), length=substeps)

    moved = end.as_motion()
    is_sane = (abs(moved.positions) < LARGEST_COORDINATE) | ~point_mask[:, None]
    report = report._replace(non_finite=~is_sane.all())
    return jax.tree.map(partial(jnp.where, active), (moved, report), (motion, all_clear))


def prepare(plan: Plan) -> Plan:
    state, lengths = plan.state, plan.state.spring_init_rest_length
    spokes = spokes_of(plan.topology, lengths, state.spring_mask)
    points, is_rigid = points_of(state), state.rigid_spring_mask & state.spring_mask
    levels = rigid_levels(plan.topology, lengths, is_rigid, points.is_free)
    stiffness = on_spokes(state.spring_const, spokes)
    return plan._replace(prepared=JaxTables(points, spokes, stiffness, levels))


def step(
    plan: Plan, motion: Motion, goals: Array, forces: Array | None, active: Array, substeps: int
) -> tuple[Motion, StepReport]:
    forces = jnp.zeros_like(motion.positions) if forces is None else forces
    return _step(plan, motion, goals, forces, active, substeps)
