"""What both backends promise: no dropped contact, failures as values, ended episodes skipped."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from helpers import PINCHED, built, compilations, ground, points_of

pytestmark = pytest.mark.usefixtures("float64")

step = jax.jit(ep.step)


@pytest.fixture(scope="module")
def world():
    with jax.enable_x64(True):
        wall, box = np.full((9, 1), ep.FIXED), np.full((4, 4), ep.SOFT)
        return built(robot=(PINCHED, 1, 1), ground=ground(), wall=(wall, 19, 1), box=(box, 9, 2))


def prepared(world, backend, constants=None, **changes):
    state, constants = world.sim_state._replace(**changes), constants or world.constants
    tables = world.topology, constants, world.collision_data, world.static_collider_data
    plan = jax.jit(ep.make_plan, static_argnames="backend")(state, *tables, backend=backend)
    return plan, ep.Motion.of(state, constants), state.spring_rest_length_goal


def test_a_fast_collision_comes_out_the_same_on_both(world, kernel):
    # At this speed the box covers its candidates' whole reach several times in a step.
    velocities = jnp.zeros_like(world.sim_state.positions).at[points_of(world, 1)].set([-45, -7.0])
    ends = []
    for backend in ("native", "jax"):
        plan, motion, goals = prepared(world, backend, velocities=velocities)
        depths, touching = [], []
        for _ in range(5):
            motion, report = step(plan, motion, goals, True)
            assert not report.overflow
            depths.append(report.sink_depth)
            touching.append(report.touching)
        ends.append((motion.positions, depths, touching))
    robot = points_of(world, 0)
    assert (ends[0][0] - world.sim_state.positions)[robot, 0].mean() < -0.05
    assert max(ends[0][1]) > 0.005
    assert 0 < np.mean(ends[0][2]) < 1
    for ours, theirs in zip(*ends, strict=True):
        np.testing.assert_allclose(np.array(ours, float), theirs, rtol=0, atol=1e-9)


def test_an_inactive_world_stays_put(world, backend):
    plan, motion, goals = prepared(world, backend)
    same, report = step(plan, motion, goals * jnp.nan, False)
    np.testing.assert_array_equal(same.positions, motion.positions)
    assert not any(map(np.any, report))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300, -1e7])
def test_an_absurd_position_is_reported(world, backend, value):
    positions = world.sim_state.positions.at[3, 0].set(value)
    _, report = step(*prepared(world, backend, positions=positions), True)
    assert report.non_finite


def test_too_many_contacts_are_reported_by_jax_and_resolved_by_the_kernel(world, kernel):
    crushed = 0.5 + np.random.default_rng(0).uniform(0, 0.12, world.sim_state.positions.shape)
    _, by_jax = step(*prepared(world, "jax", positions=jnp.array(crushed)), True)
    _, by_kernel = step(*prepared(world, "native", positions=jnp.array(crushed)), True)
    assert by_jax.overflow
    assert not by_kernel.overflow
    assert by_jax.unstable
    assert by_kernel.unstable


def test_constants_are_arguments(world, backend):
    def fall(gravity):
        constants = world.constants._replace(gravity=gravity, viscous_drag=0.0)
        motion, _ = step(*prepared(world, backend, constants), True)
        return (world.sim_state.positions - motion.positions)[points_of(world, 1), 1]

    np.testing.assert_allclose(fall(110.0), 110 * 0.003**2 / 2, rtol=1e-9)
    with compilations() as compiled:
        np.testing.assert_allclose(fall(50.0), 50 * 0.003**2 / 2, rtol=1e-9)
    assert not compiled


def test_without_cells_there_is_no_contact(world, native):
    state = world.sim_state
    for _ in range(20):
        state = ep.env_step(state, world.topology, world.constants, None, world.actuator_info)
    assert state.positions[:, 1].min() < 0.01  # through the ground, onto the plane y = 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dt": 0}, "dt is 0"),
        ({"gravity": np.nan}, "finite"),
        ({"friction_const": -1}, "0 or more"),
        ({"integrator": 2}, "one of"),
        ({"stiction_enabled": "yes"}, "true or false"),
    ],
)
def test_impossible_constants_are_refused(fields, message):
    with pytest.raises(ep.InputError, match=message):
        ep.choose_backend("auto", ep.evogym_physics_constants()._replace(**fields))
