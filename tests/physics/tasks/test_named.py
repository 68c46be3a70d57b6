import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.compat import base_env

pytestmark = pytest.mark.usefixtures("float64", "native")

BODY = np.array([[3, 0], [4, 3]])
ACTIONS = np.tile([1.6, 0.6, 1.2], (12, 1))


@pytest.mark.parametrize(
    ("named", "task_id", "own_fields"),
    [
        (ep.WalkerV0, "Walker-v0", ["prev_com_x"]),
        (ep.BridgeWalkerV0, "BridgeWalker-v0", ["prev_com_x", "initial_robot_positions"]),
        (ep.UpStepperV0, "UpStepper-v0", ["prev_com_x", "initial_robot_positions"]),
        (ep.ClimberV0, "Climber-v0", ["prev_com_y"]),
        (ep.JumperV0, "Jumper-v0", ["prev_com_x", "prev_com_y"]),
        (ep.HeightMaximizerV0, "HeightMaximizer-v0", ["prev_span"]),
        (ep.WingspanMaximizerV0, "WingspanMazimizer-v0", ["prev_span"]),
    ],
)
def test_a_named_class_has_its_task_and_state(named, task_id, own_fields, monkeypatch):
    # Only the wiring differs between the classes, so one compiled task stands in for all.
    asked_for = []
    walker = ep.get_task("Walker-v0")
    monkeypatch.setattr(base_env, "get_task", lambda name: asked_for.append(name) or walker)
    _, state = named([[0, 0], [4, 3]]).reset()
    assert asked_for == [ep.get_task(task_id).id]
    assert list(state._fields[:-3]) == ["sim_state", "step_count", "done", *own_fields]
    expected = {
        "prev_com_x": 0.2,
        "prev_com_y": 0.15,
        "prev_span": 0.1 if named is ep.HeightMaximizerV0 else 0.2,
        "initial_robot_positions": 0.1 * np.array([[1, 2], [2, 2], [1, 1], [2, 1], [3, 2], [3, 1]]),
    }
    for field in own_fields:
        np.testing.assert_allclose(getattr(state, field), expected[field])


@pytest.mark.parametrize(
    "name", ["walker", "bridge_walker", "upstepper", "climber", "jumper", "shape"]
)
def test_every_factory_makes_a_step_of_its_environment(name):
    env = ep.WalkerV0(BODY, max_steps=10)
    _, start = env.reset()
    _, output = getattr(ep, f"make_{name}_episode_step")(env)(start, ACTIONS[0])
    assert output.reward == env.step(start, ACTIONS[0])[2] != 0


def test_a_scan_of_a_named_class_is_its_task():
    env, plain = ep.WalkerV0(BODY, max_steps=10), ep.make("Walker-v0", BODY, max_steps=10)
    (_, start), (_, state) = env.reset(), plain.reset()
    end, outputs = jax.lax.scan(ep.make_walker_episode_step(env), start, ACTIONS)
    for step, action in enumerate(ACTIONS):
        observation, state, reward, done = plain.step(state, action)
        expected = observation, reward, done, state.sim_state.positions
        for found, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_allclose(found[step], wanted, atol=1e-12)
    assert (end.step_count, end.done, end.status) == (10, True, ep.Status.TIME_LIMIT)
    assert end.prev_com_x - start.prev_com_x == pytest.approx(outputs.reward.sum())


def test_deformation_is_appended_when_asked_for():
    plain, env = ep.WalkerV0(BODY), ep.WalkerV0(BODY, include_deformation=True)
    observation, state = env.reset()
    np.testing.assert_allclose(observation, [*plain.reset()[0], *[1] * 6])
    observation, *_ = env.step(state, ACTIONS[0])
    assert len(observation) == env.obs_dim == plain.obs_dim + 2 * env.n_robot_voxels
    assert observation[-6] > 1.01  # the first voxel widens
    assert observation[-3] < 0.99  # the second gets lower


def test_deformation_is_length_over_the_chosen_rest_length():
    world = ep.make("Walker-v0", BODY).world_of()
    lengths, info = world.sim_state.spring_init_rest_length, world.deformation_info
    info = info._replace(voxel_vert_springs=info.voxel_vert_springs.at[2, 0].set(-1))
    tables = world.sim_state.positions * np.array([1.2, 0.8]), world.topology, lengths, info

    expected = [[1.2, 0.8], [1.2, 0.8], [1.2, 0.9]]
    np.testing.assert_allclose(ep.compute_deformation(*tables), expected)
    current = ep.get_deformation_obs(*tables, 2 * lengths, "current")
    np.testing.assert_allclose(current, [0.6, 0.4, 0.6, 0.4, 0.6, 0.7])
    with pytest.raises(ep.InputError, match="needs spring_rest_length"):
        ep.get_deformation_obs(*tables, reference="current")
    with pytest.raises(ep.InputError, match="'goal'"):
        ep.get_deformation_obs(*tables, reference="goal")


def test_the_base_class_opens_a_world_file_and_its_tables_step_it(tmp_path):
    world, path = ep.EvoWorld(), tmp_path / "shelf.json"
    world.add_from_array("shelf", np.full((1, 9), ep.FIXED), 0, 2)
    world.to_json(path)
    env = ep.EvoGymBaseEnv(path, BODY, 4, 3)
    assert (env.n_robot_points, env.n_robot_voxels, env.n_actuators) == (8, 3, 3)
    assert env.max_steps == 500
    assert ep.EvoGymBaseEnv(str(path), BODY, 4, 3).task is env.task  # so it compiles once

    _, start = env.reset()
    centre = start.sim_state.positions[env.robot_point_indices].mean(axis=0)
    drop = ep.get_floor_obs(centre, env.terrain_positions, env.terrain_mask, 0)
    np.testing.assert_allclose(drop, centre[1] - 0.3)
    tables = env.actuator_info, env.collision_data, env.static_collider_data
    by_hand = ep.env_step(start.sim_state, env.topology, env.constants, ACTIONS[0], *tables)
    _, state, _, _ = env.step(start, ACTIONS[0])
    np.testing.assert_allclose(by_hand.positions, state.sim_state.positions, atol=1e-12)

    with pytest.raises(ep.InputError, match="spawn_x"):
        ep.EvoGymBaseEnv(path, BODY)


def test_the_base_class_checks_its_task_and_spawn():
    with pytest.raises(ep.InputError, match="Did you mean Walker-v0"):
        ep.EvoGymBaseEnv("Walkr-v0", BODY)
    with pytest.raises(ep.InputError, match=r"absent\.json"):
        ep.EvoGymBaseEnv("absent.json", BODY, 1, 1)
    with pytest.raises(ep.InputError, match=r"does not fit at the spawn cell \(7, 0\)"):
        ep.EvoGymBaseEnv("Walker-v0", BODY, 7, 0)


def test_a_terrain_may_be_named_by_its_file_and_done_may_be_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = ep.EvoGymBaseEnv("Walker-v0.json", BODY, 1, 1)
    assert env.task is ep.get_task("Walker-v0")
    assert env.n_active == len(env.active_point_indices) == 8
    _, start = env.reset()
    _, state, reward, done = env.step(start._replace(done=True), ACTIONS[0])
    assert (reward, done, state.step_count) == (0, True, 0)
    np.testing.assert_array_equal(state.sim_state.positions, start.sim_state.positions)
    assert "new_object_4" in base_env._task_for("ShapeChange.json", 7, 1).worlds[0].objects
    with pytest.raises(AttributeError, match="jax_build_sim_state"):
        ep.make_sim_state()
