import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import evogym_physics as ep

PLANK = 2


def robot_of(world, state, **options):
    """In NumPy, since JAX would compile each small operation on the result."""
    return jax.device_get(ep.robot_state(world, state, **options))


def objects_of(world, state):
    return jax.device_get(ep.object_states(world, state))


def turned(vectors, angle):
    cosine, sine = np.cos(angle), np.sin(angle)
    return vectors @ np.array([[cosine, sine], [-sine, cosine]])


def placed(world, positions, velocities=0.0):
    velocities = jnp.asarray(np.broadcast_to(velocities, np.shape(positions)))
    return world.sim_state._replace(positions=jnp.asarray(positions), velocities_true=velocities)


def corners_of(world, cells):
    return np.unique(np.asarray(world.collision_data.boxel_corners)[cells])


def moved(world, robot=(0, 0), crate=(0, 0)):
    positions = np.array(world.sim_state.positions)
    positions[np.asarray(world.robot_point_mask)] += robot
    positions[corners_of(world, [6])] += crate
    return placed(world, positions)


def test_a_world_at_rest(world, body):
    robot, objects = robot_of(world, moved(world)), objects_of(world, moved(world))
    assert_array_equal(robot.mask, body != ep.EMPTY)
    assert_allclose(robot.position[0], [[0.25, 0.25], [0.35, 0.25], [0.45, 0.25]])
    assert_allclose(robot.area, 0.01 * robot.mask)
    assert_allclose(robot.rotation, 0, atol=1e-14)
    assert_array_equal(robot.actuator_mask[..., 0], np.isin(body, (ep.H_ACT, ep.CONTRACTILE)))
    assert_array_equal(robot.actuator_mask[..., 1], np.isin(body, (ep.V_ACT, ep.CONTRACTILE)))
    assert_allclose(robot.length_ratio, robot.actuator_mask)
    assert_allclose(robot.force, 0, atol=1e-9)
    assert not any(np.any(field[1, 1]) for field in robot)
    assert_allclose(objects.position, [[0.35, 0.2], [0.85, 0.35], [2.1, 0.05]])


@pytest.mark.parametrize("seed", range(8))
def test_a_rigid_motion_is_recovered(world, seed):
    random = np.random.default_rng(seed)
    angle, spin = random.uniform(-np.pi, np.pi, 2)
    shift, drift = random.normal(size=(2, 2))
    offsets = turned(np.asarray(world.sim_state.positions), angle)
    state = placed(world, offsets + shift, drift + spin * turned(offsets, np.pi / 2))
    for measure in (robot_of, objects_of):
        before, after = measure(world, moved(world)), measure(world, state)
        mask = np.asarray(after.mask)
        centres = turned(before.position[mask], angle)
        assert_allclose(after.position[mask], centres + shift, atol=1e-12)
        assert_allclose(after.rotation[mask], angle)
        assert_allclose(after.velocity[mask], drift + spin * turned(centres, np.pi / 2))
        assert_allclose(after.angular_velocity[mask], spin)
        local = after.to_local(shift, angle)
        assert_allclose(local.position, before.position, atol=1e-12)
        assert_allclose(local.rotation, 0, atol=1e-12)
    robot = robot_of(world, state)
    assert_allclose(robot.area, 0.01 * robot.mask)
    assert_allclose(robot.length_rate, 0, atol=1e-12)


def test_stretching_is_not_turning(world):
    rest = np.asarray(world.sim_state.positions)
    state = placed(world, rest * [1.2, 0.9], rest * [2.0, -1.0])
    robot = robot_of(world, state)
    assert_allclose(robot.rotation, 0, atol=1e-14)
    assert_allclose(robot.angular_velocity, 0, atol=1e-13)
    assert_allclose(robot.area, 0.0108 * robot.mask)
    assert_allclose(robot.length_ratio, robot.actuator_mask * np.array([1.2, 0.9]))
    assert_allclose(robot.length_rate, robot.actuator_mask * np.array([2.0, -1.0]))
    assert_allclose(objects_of(world, state).select(PLANK).rotation, 0, atol=1e-14)


def test_force_is_what_the_engine_applies(world):
    """At rest, the only horizontal forces are those of the one actuator with another goal."""

    @jax.jit
    def drive(state):
        state = ep.set_actuator_goals(state, world.actuator_info, [1.5, 1.0, 1.0])
        state = ep.update_actuators(state, world.topology, world.constants)
        return state, ep.compute_forces(state, world.topology, world.constants)

    state, forces = jax.device_get(drive(world.sim_state))
    right_side = np.asarray(world.collision_data.boxel_corners)[0, 1:3]
    expected = np.zeros((2, 3, 2))
    expected[0, 0, 0] = forces[right_side, 0].sum()
    assert expected[0, 0, 0] > 0
    assert_allclose(robot_of(world, state).force, expected, atol=1e-6)


def test_rates_match_finite_differences_of_a_real_episode(env, world, gait):
    _, state = env.reset()
    for action in gait[:25]:
        _, state, _, _ = env.step(state, action)
    before = state.sim_state
    cells, terrain = world.collision_data, world.static_collider_data
    after = ep.physics_substep(before, world.topology, world.constants, cells, terrain)
    pairs = [("position", "velocity"), ("rotation", "angular_velocity")]
    for measure, names in (
        (robot_of, [*pairs, ("length_ratio", "length_rate")]),
        (objects_of, pairs),
    ):
        was, now = measure(world, before), measure(world, after)
        for value, rate in names:
            difference = (getattr(now, value) - getattr(was, value)) / world.constants.dt
            largest = np.abs(difference).max()
            assert largest > 0.1
            # The difference is first order in dt, over which a side changes by about 0.1%.
            assert_allclose(getattr(now, rate), difference, atol=5e-3 * largest, err_msg=rate)


@pytest.mark.parametrize(
    ("robot", "crate", "expected"),
    [
        pytest.param((0, 0), (0, 0), [[0, 0, 0], [1, 0, 1]], id="on terrain"),
        pytest.param((0, 0.004), (0, 0), [[0, 0, 0], [1, 0, 1]], id="within the margin"),
        pytest.param((0, 0.006), (0, 0), [[0, 0, 0], [0, 0, 0]], id="in the air"),
        pytest.param((0.95, 0), (0, 0), [[0, 0, 0], [1, 0, 0]], id="over a ledge"),
        pytest.param((1.3, 0), (0, 0), [[0, 0, 0], [0, 0, 0]], id="past the terrain"),
        pytest.param((-1, -0.1), (0, 0), [[0, 0, 0], [1, 0, 1]], id="on the floor plane"),
        pytest.param((0, 1), (-0.65, 1), [[1, 0, 0], [0, 0, 0]], id="under a crate"),
    ],
)
def test_contact(world, robot, crate, expected):
    assert_array_equal(robot_of(world, moved(world, robot, crate)).contact, expected)


def test_contact_with_itself_and_the_margin(world):
    state = moved(world, robot=(0, 1))
    inner_toe = np.asarray(world.collision_data.boxel_corners)[3, 1]
    positions = np.array(state.positions)
    positions[inner_toe, 0] += 0.098
    state = placed(world, positions)
    assert_array_equal(robot_of(world, state).contact, [[0, 0, 0], [1, 0, 1]])
    assert not robot_of(world, state, contact_margin=0.001).contact.any()


def test_a_standing_robot_keeps_its_contact(env):
    standing = ep.record(env, np.ones((40, env.n_actuators)))
    assert (standing.robot.contact[20:] == [[0, 0, 0], [1, 0, 1]]).all()


def test_every_builder_and_any_batch_give_the_same_states(task, world, body):
    other = np.array([[0, 0, 0], [ep.V_ACT, ep.SOFT, 0]])
    scales = np.array([1.0, 1.1, 0.9])[:, None, None]

    def measure(world, state):
        return robot_of(world, state), objects_of(world, state)

    def place(body):
        world = ep.jax_place_robot(task.templates[0], body, *task.spawn)
        return world, ep.object_states(world, world.sim_state)

    worlds, traced = jax.device_get(jax.jit(jax.vmap(place))(np.stack([body, other])))
    assert_array_equal(traced.mask, [[1, 1, 1, 0]] * 2)
    states = jax.tree.map(lambda a: np.repeat(np.asarray(a)[:, None], 3, 1), worlds.sim_state)
    batch = measure(worlds, states._replace(positions=scales * states.positions))
    assert batch[0].force.shape == (2, 3, 2, 3, 2)
    assert_allclose(traced.position[:, :3], batch[1].position[:, 0])

    scene = task.world.copy()
    scene.add_from_array("robot", body, *task.spawn)
    linked = ep.instantiate_world(ep.compile_world_template(scene), other)
    assert_array_equal(linked.robot_body, other)
    for index, single in enumerate([world, linked]):
        alone = measure(single, placed(single, scales[1] * np.asarray(single.sim_state.positions)))
        for expected, found in zip(jax.tree.leaves(alone), jax.tree.leaves(batch), strict=True):
            assert_allclose(np.asarray(found)[index, 1], expected, atol=1e-9)


def test_gradients_are_right_and_finite_on_padding(world):
    mask = np.asarray(world.sim_state.point_mask)[:, None]
    assert not mask.all()
    noise, direction = np.random.default_rng(0).normal(size=(2, 2, *mask.shape[:1], 2))
    start = mask * (0.01 * noise + np.asarray(world.sim_state.positions))

    def total(motion):
        state = world.sim_state._replace(positions=motion[0], velocities_true=motion[1])
        robot, objects = ep.robot_state(world, state), ep.object_states(world, state, slots=4)
        robot = robot._replace(force=robot.force / 1e4).to_local(jnp.ones(2), 1.0)
        return sum(jnp.sum(field**2) for field in (*robot, *objects) if field.dtype != bool)

    evaluate = jax.jit(jax.value_and_grad(total))
    _, gradient = jax.device_get(evaluate(start))
    assert np.isfinite(gradient).all()
    assert not np.any(gradient * ~mask)
    above, below = (evaluate(start + h * direction)[0] for h in (1e-7, -1e-7))
    assert_allclose(np.sum(gradient * direction), (above - below) / 2e-7, rtol=1e-5)


def test_bad_calls_name_their_cause(world, shared_env):
    state = world.sim_state
    with pytest.raises(ep.InputError, match=r"TaskState.*sim_state"):
        ep.robot_state(world, shared_env.reset()[1])
    with pytest.raises(ep.InputError, match=r"shape \(3, 2\).*the world that the state came"):
        ep.object_states(world, state._replace(positions=np.zeros((3, 2))))
    with pytest.raises(ep.InputError, match="contact_margin is -1"):
        ep.robot_state(world, state, contact_margin=-1)
    with pytest.raises(ep.InputError, match="slots is 0"):
        ep.object_states(world, state, slots=0)
    with pytest.raises(ep.InputError, match="no robot_body"):
        ep.robot_state(world._replace(robot_body=None), state)
