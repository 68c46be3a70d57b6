"""The fast kernel's steps: against the exact kernel's, and beside other worlds."""

from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.constants import SYMPLECTIC_EULER
from evogym_physics.engine.backend import prepare, unprepared_plan
from evogym_physics.engine.springs import actuator_goals
from helpers import PINCHED, random_bodies, waves, world_with

pytestmark = pytest.mark.usefixtures("kernel")

R, S, F = ep.RIGID, ep.SOFT, ep.FIXED
COUNT = 21  # a group with spare lanes at every width
EVOGYM = ep.evogym_physics_constants()

# After one substep from the same float32 state. A contact changes a velocity by 1 or more, and
# gravity by 0.011. Rounding a position changes a true velocity by 1e-3, and so friction by that.
VELOCITY_TOLERANCE = 3e-3
POSITION_TOLERANCE = 5e-7  # two units in the last place, at x = 2


@cache
def worlds():
    """Bodies between a pinched step and a soft span, under a box. The last few are on the floor."""
    terrain = world_with(
        step=([[F, 0, F, F], [F, F, 0, F], [F, F, F, F]], 0, 0),
        span=([[S, S, R, S, F], [F, 0, 0, 0, F], [F, F, F, F, F]], 5, 0),
        box=([[R, S, R], [S, 0, S]], 3, 8),
    )
    template = ep.compile_world_template(terrain, robot_name=None)
    bodies = np.concatenate([[PINCHED], random_bodies(COUNT - 1, seed=3)])
    is_on_floor = np.arange(COUNT) >= COUNT - 4

    def build(body, is_on_floor, actions):
        spawn = jnp.where(is_on_floor, jnp.array([14, 0]), jnp.array([2, 3]))
        w = ep.jax_place_robot(template, body, *spawn)
        cells = w.collision_data, w.static_collider_data
        plan = unprepared_plan(w.sim_state, w.topology, EVOGYM, *cells)
        goals_of = partial(actuator_goals, w.sim_state.spring_init_rest_length, w.actuator_info)
        plans = {name: prepare(plan, "native", name) for name in ("float32", "fast")}
        return plans, ep.Motion.of(w.sim_state, EVOGYM), jax.vmap(goals_of)(actions)

    assert ep.choose_backend("native", precision="fast").name == "native"
    actions = waves(bodies, 60).reshape(COUNT, 60, -1)
    return jax.device_get(jax.jit(jax.vmap(build))(bodies, is_on_floor, actions))


@partial(jax.jit, static_argnames="substeps")
def _step(plan, motion, goals, active, forces, substeps):
    def one(plan, motion, goals, active, forces):
        return ep.step(plan, motion, goals, active, external_forces=forces, substeps=substeps)

    return jax.vmap(one)(plan, motion, goals, active, forces)


def step(plan, motion, goals, active=True, forces=None, substeps=30):
    active = np.broadcast_to(active, len(goals))
    return jax.device_get(_step(plan, motion, goals, active, forces, substeps))


@cache
def lively_moments():
    """Each step's motion and goals, as the exact kernel goes through an episode."""
    plans, motion, goals = worlds()
    moments = []
    for now in goals.swapaxes(0, 1):
        moments.append((motion, now))
        motion, _ = step(plans["float32"], motion, now)
    return moments


def with_constants(plan, constants):
    numbers = np.array(constants[: plan.prepared.constants.shape[1]], np.float32)
    tables = plan.prepared._replace(constants=np.tile(numbers, (COUNT, 1)))
    constants = jax.tree.map(lambda value: np.full(COUNT, value, np.float32), constants)
    return plan._replace(prepared=tables, constants=constants)


def check_substep(plans, motion, goals, forces=None, scale=1):
    (ours, our_report), (exact, report) = (
        step(plans[name], motion, goals, forces=forces, substeps=1) for name in ("fast", "float32")
    )
    close = partial(np.testing.assert_allclose, rtol=0)
    close(ours.velocities, exact.velocities, atol=scale * VELOCITY_TOLERANCE)
    close(ours.positions, exact.positions, atol=scale * POSITION_TOLERANCE)
    close(ours.velocities_true, exact.velocities_true, atol=scale * POSITION_TOLERANCE / EVOGYM.dt)
    close(our_report.sink_depth, report.sink_depth, atol=POSITION_TOLERANCE)
    for name in ("touching", "unstable", "non_finite"):
        np.testing.assert_array_equal(getattr(our_report, name), getattr(report, name), name)
    return report


def assert_same_bits(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


def rows(tree, index):
    return jax.tree.map(lambda array: array[index], tree)


@pytest.mark.parametrize(
    "constants",
    [
        EVOGYM,
        EVOGYM._replace(integrator=SYMPLECTIC_EULER),
        ep.default_physics_constants()._replace(dynamic_friction_const=1e-3, viscous_drag=30.0),
        EVOGYM._replace(dynamic_friction_const=0.0, rigid_limit_strain=0.001),
    ],
    ids=["EvoGym", "Euler", "damped, and friction saturates", "no friction, tight limit"],
)
def test_a_substep_from_any_moment_is_the_exact_kernels(constants):
    plans = {name: with_constants(plan, constants) for name, plan in worlds()[0].items()}
    touching = np.array([check_substep(plans, *moment).touching for moment in lively_moments()[1:]])
    robot_points = 52
    assert touching[..., :robot_points].any(axis=(0, 2)).all()
    assert touching[..., robot_points:].sum() > 200


def test_external_forces_act_as_in_the_exact_kernel():
    plans, motion, _ = worlds()
    forces = np.random.default_rng(0).normal(0, 3000, motion.positions.shape).astype(np.float32)
    check_substep(plans, *lively_moments()[20], forces=forces)


@pytest.mark.parametrize("seed", range(5))
def test_a_crumpled_world_at_high_speed_meets_the_same_contacts(seed):
    """Points lie deep in several cells, and springs stretch by too much for their series."""
    (motion, goals), rng = lively_moments()[10], np.random.default_rng(seed)
    is_free = ~worlds()[0]["fast"].state.fixed

    def shaken(values, spread):
        return values + is_free * rng.normal(0, spread, values.shape).astype(np.float32)

    motion = ep.Motion(*map(shaken, motion[:3], (0.02, 30, 30)))
    # Forces and velocities are ten times the usual ones, and so are their roundings.
    assert check_substep(worlds()[0], motion, goals, scale=10).sink_depth.max() > 0.03


def test_the_guard_fires_for_the_same_robots():
    plans, motion, goals = worlds()
    positions = motion.positions.copy()
    motion = motion._replace(velocities=motion.velocities + 0.1)  # or it would be a first step
    # Rows slide over each other, until the boxes of cells far apart in the body overlap.
    shears = np.linspace(0, 1.5, COUNT)[:, None]
    positions[:, :52, 1] += 2 + shears * positions[:, :52, 0]
    positions[:, :52, 0] += shears * positions[:, :52, 1]
    ours, exact = (
        step(plans[name], motion._replace(positions=positions), goals[:, 0], substeps=1)[1].unstable
        for name in ("fast", "float32")
    )
    np.testing.assert_array_equal(ours, exact)
    assert 0 < exact.sum() < COUNT


def test_whole_steps_stay_with_the_exact_kernel():
    """A contact that begins one substep sooner parts a few by more, so this takes the median."""
    plans = worlds()[0]
    errors = [
        abs(np.subtract(*(step(plan, *moment)[0].positions for plan in plans.values())))
        for moment in lively_moments()[1:]
    ]
    worst_points = np.max(errors, axis=(2, 3))
    assert np.median(worst_points) < POSITION_TOLERANCE
    assert worst_points.max() < 2e-3  # a fiftieth of a voxel; a missed contact sinks further


def test_a_world_has_the_same_bits_in_any_lane_and_beside_any_others():
    plan, rng = worlds()[0]["fast"], np.random.default_rng(0)
    for motion, goals in lively_moments()[::6]:
        together = step(plan, motion, goals)
        for chosen in (*rng.integers(COUNT, size=(3, COUNT)), np.full(COUNT, rng.integers(COUNT))):
            # Other keys put it into another lane.
            tables = plan.prepared._replace(topology=rng.permutation(COUNT).astype(np.int32))
            inputs = rows((plan._replace(prepared=tables), motion, goals), chosen)
            assert_same_bits(step(*inputs), rows(together, chosen))


def test_worlds_that_are_not_active_stay_put_and_change_no_other():
    plan, (motion, goals) = worlds()[0]["fast"], lively_moments()[15]
    active = np.arange(COUNT) % 3 == 1
    moved, report = step(plan, motion, goals, active)
    assert_same_bits(rows((moved, report), active), rows(step(plan, motion, goals), active))
    assert_same_bits(rows(moved, ~active), rows(motion, ~active))
    assert not report.touching[~active].any()


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e7, 50.0])
@pytest.mark.parametrize("field", ["positions", "velocities"])
def test_a_world_that_blows_up_is_a_status_and_harms_no_other(field, value):
    plan, (motion, goals) = worlds()[0]["fast"], lively_moments()[15]
    values = getattr(motion, field).copy()
    values[0, 0] = value * (1 if field == "positions" else 1e6)
    result, others = step(plan, motion._replace(**{field: values}), goals), slice(1, None)
    assert result[1].non_finite.tolist() == [True] + [False] * (COUNT - 1)
    assert_same_bits(rows(result, others), rows(step(plan, motion, goals), others))


@pytest.mark.parametrize(
    "table", ["points", "springs", "rigid_sides", "cells", "terrain_cells", "terrain_lookup"]
)
@pytest.mark.parametrize("moment", [0, 1])
def test_an_index_out_of_range_is_an_error_and_not_a_crash(table, moment):
    plan = worlds()[0]["fast"]
    broken = plan.prepared._replace(**{table: getattr(plan.prepared, table) + 10**6})
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="evogym kernel: bad"):
        step(plan._replace(prepared=broken), *lively_moments()[moment])
