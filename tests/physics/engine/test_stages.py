"""Each stage against plain NumPy, and the stages together against the kernel."""

import jax
import numpy as np
import pytest

import evogym_physics as ep
from helpers import PINCHED, built, ground, play, waves

pytestmark = pytest.mark.usefixtures("float64")


@pytest.fixture(scope="module")
def lively():
    """A world in mid-gait, with a box on the robot and a pinned beam that dips into the floor."""
    with jax.enable_x64(True):
        beam = np.array([[ep.FIXED, ep.RIGID, ep.SOFT]])
        world = built(
            robot=(PINCHED, 1, 1), ground=ground(9), box=([[1, 1]], 3, 6), beam=(beam, 12, 0)
        )
        world = world._replace(constants=ep.default_physics_constants())
        state, _ = play(world, ep.from_cell_actions(PINCHED, waves(PINCHED[None], 12)[0]))
        is_beam = state.positions[:, :1] > 1.15
        return world, state._replace(positions=state.positions - is_beam * np.array([0, 1e-4]))


def numpy_forces(x, v, state, topology, c):
    forces = state.external_forces + np.array([0, -c.gravity]) * state.masses - c.viscous_drag * v
    for s, (a, b) in enumerate(zip(topology.a_idx, topology.b_idx, strict=True)):
        length = np.linalg.norm(x[a] - x[b])
        pull = state.spring_const[s] * (length - state.spring_rest_length[s]) / length
        forces[a] -= pull * (x[a] - x[b])
        forces[b] += pull * (x[a] - x[b])
    for p in np.flatnonzero(x[:, 1] < 0):
        push = -1.4e7 * x[p, 1]
        forces[p] += -10 * 0.2 * push * np.tanh(0.2 * push * v[p, 0]), push - 5238 * v[p, 1]
    return forces


def numpy_rk4(x, v, acceleration, dt):
    slopes = [(v, acceleration(x, v))]
    for share in (0.5, 0.5, 1):
        dx, dv = slopes[-1]
        slopes.append((v + share * dt * dv, acceleration(x + share * dt * dx, v + share * dt * dv)))
    return dt / 6 * np.tensordot([1, 2, 2, 1], np.array(slopes), 1)


def numpy_euler(x, v, acceleration, dt):
    dv = dt * acceleration(x, v)
    return dt * (v + dv), dv


@pytest.mark.parametrize(
    ("ours", "plain"), [(ep.rk4_step, numpy_rk4), (ep.symplectic_euler_step, numpy_euler)]
)
def test_an_integrator_matches_a_plain_numpy_step(lively, ours, plain):
    world, state = lively
    rng = np.random.default_rng(0)
    state = state._replace(
        external_forces=rng.normal(0, 100, state.positions.shape),
        masses=rng.uniform(1, 2, state.positions.shape),
    )
    s, topology = jax.device_get((state, world.topology))
    assert (s.positions[:, 1] < 0).any()

    def forces(x, v):
        return numpy_forces(x, v, s, topology, world.constants)

    dx, dv = plain(s.positions, s.velocities, lambda x, v: forces(x, v) / s.masses, 1e-4)
    result = jax.jit(ours)(state, world.topology, world.constants)
    np.testing.assert_allclose(result.positions, s.positions + dx * ~s.fixed, rtol=0, atol=1e-14)
    np.testing.assert_allclose(result.velocities, s.velocities + dv * ~s.fixed, rtol=0, atol=1e-10)
    total = jax.jit(ep.compute_forces)(state, world.topology, world.constants)
    np.testing.assert_allclose(total, forces(s.positions, s.velocities), rtol=0, atol=1e-6)


def limits_of(state, topology):
    s = state
    masks = s.spring_mask, s.point_mask, s.rigid_spring_mask
    return ep.resolve_edge_constraints(
        s.positions, s.fixed, topology, s.spring_init_rest_length, *masks
    )


def test_the_limits_match_a_plain_loop():
    body = np.array([[1, 1, 3], [1, 1, 1], [2, 1, 5]])
    world = built(robot=(body, 0, 1))
    state, topology, cells = jax.device_get((world.sim_state, world.topology, world.collision_data))
    start = state.positions + np.random.default_rng(1).normal(0, 0.015, state.positions.shape)
    x, is_free = start.copy(), ~state.fixed

    def correct(source, a, b, length, strain, gain):
        e = source[a] - source[b]
        d = np.linalg.norm(e)
        shift = gain * (d - np.clip(d, (1 - strain) * length, (1 + strain) * length)) / d * e
        x[a] -= shift * is_free[a]
        x[b] += shift * is_free[b]

    for spring in zip(topology.a_idx, topology.b_idx, state.spring_init_rest_length, strict=True):
        correct(start, *spring, 0.25, 0.4)
    assert abs(x - start).max() > 1e-3
    for corners in cells.boxel_corners[body.ravel() == ep.RIGID]:
        for side in (2, 1, 0, 3):
            correct(x, corners[side], corners[(side + 1) % 4], 0.1, 0.03, 0.25)
    ours = jax.jit(limits_of)(state._replace(positions=start), topology)
    np.testing.assert_allclose(ours, x, rtol=0, atol=1e-15)


def test_the_public_stages_add_up_to_the_kernels_substep(lively, native):
    world, state = lively
    topology, cells, terrain = world.topology, world.collision_data, world.static_collider_data

    @jax.jit
    def by_stages(state):
        c, x, u = world.constants, state.positions, state.velocities_true
        moving = ep.resolve_collisions(x, u, cells, c)
        static = ep.resolve_static_collisions(x, u, cells, terrain, c)
        rested = ep.update_actuators(state._replace(external_forces=moving + static), topology, c)
        ends = [step(rested, topology, c) for step in (ep.rk4_step, ep.symplectic_euler_step)]
        return moving, static, rested.spring_rest_length, [limits_of(s, topology) for s in ends]

    saw_moving = saw_static = False
    for _ in range(40):
        moving, static, rest, expected = by_stages(state)
        saw_moving, saw_static = saw_moving or moving.any(), saw_static or static.any()
        ends = [
            ep.physics_substep(
                state, topology, world.constants._replace(integrator=i), cells, terrain
            )
            for i in (0, 1)
        ]
        for end, positions in zip(ends, expected, strict=True):
            np.testing.assert_allclose(end.positions, positions, rtol=0, atol=1e-14)
            np.testing.assert_allclose(end.spring_rest_length, rest, rtol=0, atol=1e-14)
        state = ends[0]
    assert saw_moving
    assert saw_static


def test_a_shared_spring_takes_the_mean_of_its_actions():
    world = built(robot=([[3], [3]], 0, 1))
    state = ep.set_actuator_goals(world.sim_state, world.actuator_info, [0.5, 2.0])
    ratios = np.array(state.spring_rest_length_goal / state.spring_init_rest_length)
    assert sorted(ratios.round(12)) == [0.5, *[1] * 8, 1.25, 2.0]
    with pytest.raises(ep.InputError, match=r"shape \(3,\).*\(2,\)"):
        ep.set_actuator_goals(world.sim_state, world.actuator_info, np.ones(3))


def test_only_a_folded_robot_is_self_colliding(lively):
    world, state = lively
    is_folded = jax.jit(ep.is_self_colliding)
    assert not is_folded(state.positions, world.collision_data)
    assert is_folded(state.positions * 0, world.collision_data)
