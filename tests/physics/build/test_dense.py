import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from helpers import PINCHED, compilations, random_bodies, waves

GRID = ep.precompute_grid(5, 5)
build = jax.jit(lambda body, x, y: ep.jax_build_sim_state(body, GRID, x, y))


def pinches(body):
    a, b, c, d = (body[r : r + 4, k : k + 4] > 0 for r in (0, 1) for k in (0, 1))
    return int(np.sum((a & d & ~b & ~c) | (b & c & ~a & ~d)))


def test_the_grid_has_the_documented_sizes_and_lengths():
    grid = ep.precompute_grid(3, 4)
    assert np.bincount(grid.spring_types).tolist() == [16, 15, 24]
    vectors = grid.positions[grid.spring_a_idx] - grid.positions[grid.spring_b_idx]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), grid.spring_rest_length)
    np.testing.assert_allclose(
        grid.positions[grid.cell_corner_indices[0]], [[0, 0.2], [0.1, 0.2], [0.1, 0.3], [0, 0.3]]
    )
    shared = (grid.spring_cell_a >= 0) & (grid.spring_cell_b >= 0)
    assert shared.sum() == 2 * 4 + 3 * 3


def test_a_pinch_has_two_points(float64):
    bodies = random_bodies(60)
    assert sum(pinches(body) > 0 for body in bodies) > 10
    for body in bodies:
        state, _ = jax.device_get(build(body, 1, 1))
        points = state.positions[state.point_mask]
        assert len(points) - len(np.unique(points, axis=0)) == pinches(body)


def test_traced_spawns_keep_evogyms_bits(float64):
    for x, y in np.random.default_rng(0).integers(0, 500, (40, 2)).tolist():
        lattice = np.array(build(PINCHED, x, y)[0].positions[:36]).reshape(6, 6, 2)
        assert lattice[0, :, 0].tolist() == [x * 0.1 + c * 0.1 for c in range(6)]
        assert lattice[:, 0, 1].tolist() == [(y * 0.1 + 5 * 0.1) - r * 0.1 for r in range(6)]


def test_a_fractional_spawn_shifts_the_body(float64):
    shift = build(PINCHED, 2.25, -0.5)[0].positions - build(PINCHED, 0.0, 0.0)[0].positions
    np.testing.assert_allclose(shift, np.tile([0.225, -0.05], (52, 1)), atol=1e-15)


@pytest.mark.parametrize(
    ("body", "scale", "shared_side", "diagonals"),
    [
        ([[3, 2]], 1, 5e7, [3e7, 1.25e7]),  # the later cell wins
        ([[2, 3]], 1, 6e7, [1.25e7, 3e7]),
        ([[3, 1]], 1, 6e7, [3e7, 3e8 / 7]),  # a rigid one never writes
        ([[3, 6]], 0.5, 3e7, [3e7, 0.75e7]),
        ([[3, 6]], 11 / 12, 5.5e7, [3e7, 5.5e7 * 0.375]),
        ([[3, 6]], 2, 12e7, [3e7, 6e7]),
    ],
)
def test_stiffness(float64, body, scale, shared_side, diagonals):
    grid = ep.precompute_grid(1, 2)
    builder = jax.jit(lambda b, s: ep.jax_build_sim_state(b, grid, spring_stiffness_scale=s))
    stiffness = np.array(builder(np.array(body), float(scale))[0].spring_const)
    assert stiffness[grid.cell_vert_right[0]] == pytest.approx(shared_side)
    assert stiffness[grid.cell_diag1].tolist() == pytest.approx(diagonals)


def test_validity_agrees_with_the_host():
    rng = np.random.default_rng(1)
    bodies = rng.choice(5, (500, 4, 6), p=[0.3, 0.33, 0.33, 0.02, 0.02])
    bodies[0], bodies[1], bodies[1, 0, 0] = 0, 3, 9
    expected = [ep.is_connected(b) and ep.has_actuator(b) and b.max() < 7 for b in bodies]
    assert 50 < sum(expected) < 450
    assert jax.jit(jax.vmap(ep.jax_is_valid_body))(bodies).tolist() == expected


def test_a_long_spiral_is_one_piece():
    body = np.zeros((15, 15), int)
    body[::2] = 3
    body[1::4, -1] = body[3::4, 0] = 2
    assert ep.jax_is_valid_body(body)
    body[7, 0] = 0
    assert not ep.jax_is_valid_body(body)


def test_sibling_builders_mark_the_right_cells():
    body, grid = np.array([[3, 6, 0], [4, 1, 5]]), ep.precompute_grid(2, 3)
    is_robot = body != ep.FIXED

    @jax.jit
    def build_all(body):
        return (
            ep.jax_build_sim_state(body, grid)[0],
            ep.jax_build_actuator_info(body, grid),
            ep.jax_build_per_axis_actuator_info(body, grid),
            ep.jax_build_deformation_info(body, grid, is_robot),
            ep.jax_build_collision_data(body, is_robot, grid),
        )

    state, (scalar, live), (axes, driven), (sides, voxels), cells = build_all(body)
    assert live.tolist() == [1, 0, 0, 1, 0, 0]
    assert driven.tolist() == [1, 1, 0, 1, 0, 0]
    assert voxels.tolist() == [1, 1, 0, 1, 1, 0]
    assert scalar.cell_spring_indices[3].tolist() == [
        grid.cell_vert_left[3],
        grid.cell_vert_right[3],
    ]
    assert axes.h_compact_cell_indices[: axes.h_compact_count].tolist() == [0, 1]
    assert axes.v_compact_cell_indices[: axes.v_compact_count].tolist() == [1, 3]
    assert sides.voxel_horiz_springs[2].tolist() == [-1, -1]
    assert cells.surface_edge_mask[4].tolist() == [True, False, False, False]
    assert cells.n_robot_surface_boxels == 4
    assert jnp.sum(state.fixed[:, 0] & state.point_mask) == 4


def test_large_different_bodies_run_in_one_vmap(float64, native):
    grid, bodies = ep.precompute_grid(16, 16), random_bodies(3, (16, 16))

    def roll(body, actions):
        state, topology = ep.jax_build_sim_state(body, grid)
        actuators, _ = ep.jax_build_actuator_info(body, grid)
        cells = ep.jax_build_collision_data(body, body > 0, grid)
        step = ep.make_episode_step(topology, ep.evogym_physics_constants(), actuators, cells)
        return jax.lax.scan(step, state, actions.reshape(len(actions), -1))[1] - state.positions

    run = jax.jit(jax.vmap(roll))
    actions = waves(bodies, 4)
    moved = np.array(run(bodies, actions))
    assert 0.005 < abs(moved).max(axis=(1, 2, 3)).min() < abs(moved).max() < 0.5
    with compilations() as compiled:
        np.testing.assert_array_equal(run(bodies[::-1], actions[::-1]), moved[::-1])
    assert not compiled


def test_a_body_of_another_shape_is_refused():
    with pytest.raises(ep.InputError, match=r"shape \(4, 5\).*precompute_grid"):
        ep.jax_build_sim_state(np.ones((4, 5), int), GRID)


def test_the_named_constants_are_the_ones_in_use(float64):
    c, (state, _) = ep.constants, build(PINCHED, 0, 0)
    assert np.all(state.masses == c.POINT_MASS)
    assert state.spring_init_rest_length.min() == c.CELL_SIZE
    assert pytest.approx(0.003) == c.PHYSICS_UPDATES_PER_STEP * c.DT
    assert {code for code in range(31) if ep.has_actuator([[code]])} == c.ACTUATOR_TYPES
    pinned = {code for code in range(1, 7) if build(np.full((5, 5), code), 0, 0)[0].fixed.all()}
    assert pinned == c.STABLE_STATIC_TERRAIN_TYPES
    assert c.STABLE_WORLD_CELL_TYPES - pinned - {ep.EMPTY} == c.DYNAMIC_VOXEL_TYPES
    stiction = ep.stiction_physics_constants(terrain=True)
    assert stiction.static_friction_const == c.STATIC_FRICTION_CONST
