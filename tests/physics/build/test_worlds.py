import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.tables import point_order
from helpers import PINCHED, built, ground, play, points_of, random_bodies, waves, world_with

BOX = np.full((2, 2), ep.SOFT)


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (5, 5), (3, 7)])
def test_both_builders_yield_the_same_mesh(float64, shape):
    grid = ep.precompute_grid(*shape)

    @jax.jit
    def build_dense(body):
        mesh = dense_mesh(body, grid, 3, 2)
        return mesh, point_order(mesh, body.size, len(mesh.positions))

    for body in random_bodies(30, shape, seed=sum(shape)):
        dense, order = jax.device_get(build_dense(body))
        linked = linked_mesh(body, ep.get_full_connectivity(body), 3, 2, 0)
        cells, renumbered = np.flatnonzero(body), np.argsort(order)
        np.testing.assert_array_equal(
            dense.positions[order[: len(linked.positions)]], linked.positions
        )
        np.testing.assert_array_equal(renumbered[dense.cell_corners[cells]], linked.cell_corners)
        np.testing.assert_array_equal(dense.surface_sides[cells], linked.surface_sides)
        np.testing.assert_array_equal(dense.cell_places[cells], linked.cell_places)
        np.testing.assert_array_equal(
            renumbered[dense.spring_ends[dense.cell_springs[cells]]],
            linked.spring_ends[linked.cell_springs],
        )
        assert len(np.unique(dense.cell_springs[cells])) == len(linked.spring_ends)
        assert (dense.point_springs >= 0).sum() == 2 * len(linked.spring_ends)


def test_points_are_numbered_as_in_evogym():
    body = np.full((2, 2), ep.H_ACT)
    positions = linked_mesh(body, ep.get_full_connectivity(body), 0, 0, 0).positions
    numbers = np.lexsort((positions[:, 0], -positions[:, 1])).reshape(3, 3)
    assert numbers.tolist() == [[0, 1, 4], [2, 3, 5], [6, 7, 8]]


def test_a_dense_robot_moves_as_the_object_builders_does(float64, native):
    bodies = np.array([PINCHED, *random_bodies(2, seed=3)])
    actions = waves(bodies, 50)
    template = ep.compile_world_template(
        world_with(robot=(PINCHED, 1, 1), ground=ground(), box=(BOX, 3, 6))
    )
    constants = ep.evogym_physics_constants()

    def roll(body, actions):
        w = ep.jax_place_robot(template, body, 1, 1)
        tables = w.actuator_info, w.collision_data, w.static_collider_data
        step = ep.make_episode_step(w.topology, constants, *tables)
        end, _ = jax.lax.scan(step, w.sim_state, actions.reshape(50, -1))
        return end.positions[w.robot_point_indices], end.positions[w.dynamic_terrain_point_indices]

    robots, boxes = jax.jit(jax.vmap(roll))(bodies, actions)
    for body, own_actions, robot, box in zip(bodies, actions, robots, boxes, strict=True):
        world = ep.instantiate_world(template, body)._replace(constants=constants)
        _, path = play(world, ep.from_cell_actions(body, own_actions))
        points = np.array(world.robot_point_indices)
        assert abs(path[-1] - path[0]).max() > 0.02
        np.testing.assert_allclose(robot[: len(points)], path[-1, points], rtol=0, atol=1e-9)
        np.testing.assert_allclose(box, path[-1, len(points) :], rtol=0, atol=1e-9)


def test_static_objects_own_no_state_and_pinned_points_stay(float64, native):
    bridge = np.array([[ep.FIXED, ep.SOFT, ep.SOFT, ep.SOFT, ep.FIXED]])
    world = built(robot=([[3]], 2, 4), ground=ground(500), bridge=(bridge, 0, 3))
    assert world.sim_state.positions.shape == (4 + 12, 2)
    assert world.fixed_terrain_sample_positions.shape == (1002, 2)
    assert world.static_collider_data.cell_aabb_max[-1].tolist() == pytest.approx([50, 0.1])

    _, path = play(world, np.ones((30, 1)))
    moved, pinned = path[-1] - world.sim_state.positions, np.array(world.sim_state.fixed[:, 0])
    assert pinned.sum() == 8
    assert not moved[pinned].any()
    free_bridge = np.setdiff1d(points_of(world, 1), np.flatnonzero(pinned))
    assert (moved[free_bridge, 1] < -1e-4).all()


def test_a_cut_link_parts_its_cells():
    ring = np.array([[3, 3, 3], [3, 0, 3], [3, 3, 3]])
    links = ep.get_full_connectivity(ring)
    whole, cut = (linked_mesh(ring, kept, 0, 0, 0) for kept in (links, links[:, 1:]))
    assert len(cut.positions) - len(whole.positions) == 2
    assert cut.surface_sides.sum() - whole.surface_sides.sum() == 2


def test_a_mirrored_world_gives_the_mirrored_motion(float64, native):
    body = np.array([[3, 4, 3], [4, 3, 0], [3, 0, 0]])
    world = world_with(robot=(body, 4, 2), ground=ground(11))  # in the air, so clear of ties
    templates = ep.compile_world_templates(world, mirror_mode="paired")
    actions = waves(body[None], 20)[0]
    centres = []
    for template, side in ((templates.primary, 1), (templates.mirror, -1)):
        instance = ep.instantiate_world(template)
        _, path = play(instance, ep.from_cell_actions(body[:, ::side], actions[..., ::side]))
        centres.append(path.mean(axis=1))
    assert np.ptp(centres[0][:, 0]) > 1e-3  # it landed, and was pushed sideways
    np.testing.assert_allclose(centres[1], [1.1, 0] + [-1, 1] * centres[0], rtol=0, atol=1e-9)
    assert ep.compile_world_templates(world).mirror is None


def test_the_override_takes_the_stiffness_scale_and_the_documented_constants():
    template = ep.compile_world_template(world_with(robot=([[3]], 0, 0)))
    world = ep.instantiate_world(template, [[6]], spring_stiffness_scale=0.5)
    assert world.sim_state.spring_const.max() == 3e7
    assert world.constants.collision_vel_damping == 2030
    assert world.static_collider_data is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w, t: ep.compile_world_template(w, "walker"), "no object named 'walker'"),
        (lambda w, t: ep.compile_world_template(w, "peg"), "no actuator"),
        (lambda w, t: ep.compile_world_template(w, spring_stiffness_scale=0), "positive"),
        (lambda w, t: ep.compile_world_templates(w, mirror_mode="both"), "paired"),
        (lambda w, t: ep.instantiate_world(t, [[3]]), r"shape \(1, 1\)"),
        (lambda w, t: ep.instantiate_world(t, [[3, 5], [3, 0]]), "FIXED"),
        (lambda w, t: ep.instantiate_world(t, [[3, 3], [3, 3]]), r"overlaps 'peg'.*\(1, 0\)"),
        (lambda w, t: ep.instantiate_world(ep.compile_world_template(w, None)), "no robot"),
    ],
)
def test_bad_input_is_refused(call, message):
    world = world_with(robot=([[3, 3], [3, 0]], 0, 0), peg=([[5]], 1, 0))
    with pytest.raises(ep.InputError, match=message):
        call(world, ep.compile_world_template(world))
