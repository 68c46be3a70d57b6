"""What no recorded script can show: refusals, copies, windows, and life without the kernel."""

import copy
import pickle
import sys
import time
from importlib import import_module

import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.compat import install
from evogym_physics.engine import direct

BODY = np.array([[3, 4], [1, 3]])
PUSH = np.array([1.5, 0.7, 1.2])


@pytest.fixture
def evogym(undoing_install, native):
    install()
    import_module("evogym.envs")
    return sys.modules["evogym"]


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ("env.step([1, 1])", "has 3 actuators"),
        ("setattr(env, 'VOXEL_SIZE', 1) or env.step([1, 1, 1])", "on BenchmarkBase"),
        ("env.step('abc')", "a number for each"),
        ("env.sim.set_action('robot', [None] * 3)", "a number for each"),
        ("env.sim.translate_object('robot', 1, 0)", "and then the name"),
        ("env.sim.translate_object(np.nan, 0, 'robot')", "two numbers"),
        ("env.get_floor_obs('robot', None, 2)", "list of names"),
        ("env.get_floor_obs('robot', {'box'}, 2)", "no object named 'box'"),
        ("env.sim.revert(4)", "from 0 to 0"),
        ("env.get_pos_com_obs('box')", r"\['robot', 'ground'\]"),
        ("env.sim.set_action('ground', [1])", r"Choose from \['robot'\]"),
        ("env.sim.read_robot_from_file('a', 'b', 0, 0)", "EvoWorld.from_json"),
        ("env.sim.read_object_from_array([[1]], None, 'late', 9, 9)", "new EvoSim"),
        ("env.get_floor_obs('robot', 'ground', 2)", "list of names"),
        ("env.default_viewer.render('ansi')", "rgb_array"),
        ("env.default_viewer.set_tracking_settings(lock_x=True)", "number to hold"),
        ("env.default_viewer.set_view_size((0, 3))", "positive"),
        ("evogym.envs.EvoGymBase.step(env, [1, 1, 1])", "names of their robots"),
        ("evogym.envs.WalkingFlat(np.array([[3, 0, 3]]))", "2 pieces"),
        ("evogym.envs.WalkingFlat(np.array([[3, 6]]))", "evogym_physics.EvoWorld"),
        ("evogym.envs.WalkingFlat(np.full((2, 2), 3), [[0, 1, 2], [2, 3, 3]])", "upper one is cut"),
        ("evogym.envs.Climb0(np.full((6, 6), 3))", "covers a cell"),
        ("evogym.EvoSim(ep.EvoWorld())", "evogym.EvoWorld"),
        ("evogym.EvoSim(evogym.EvoWorld())", "empty"),
        ("evogym.sample_robot((3, 3), np.array([1, 1, 1, 0, 0]))", "never draws an actuator"),
    ],
)
def test_what_cannot_be_done_names_a_remedy(evogym, call, remedy):
    names = {"evogym": evogym, "env": evogym.envs.WalkingFlat(BODY), "np": np, "ep": ep}
    with pytest.raises(ep.InputError, match=remedy):
        eval(call, names)


def test_a_rigid_voxel_on_a_fixed_one_is_warned_of(evogym):
    with pytest.warns(UserWarning, match="here they hold"):
        evogym.envs.WalkingFlat(np.array([[3, 1], [5, 0]]))


def test_terrain_in_pieces_is_warned_of(evogym):
    world = evogym.EvoWorld()
    world.add_from_array("hurdles", np.array([[5, 0, 5]]), 0, 0)
    with pytest.warns(UserWarning, match="'hurdles' is in several pieces"):
        evogym.EvoSim(world)


def test_a_copy_goes_on_alone(evogym):
    env = evogym.envs.PushSmallRect(BODY)
    env.step(PUSH)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = env.step(PUSH)[0]
    for twin in copies:
        np.testing.assert_array_equal(twin.step(PUSH)[0], expected)


def test_without_the_kernel_the_jax_backend_steps(evogym, monkeypatch):
    envs = [evogym.envs.WalkingFlat(BODY)]
    monkeypatch.setattr(direct.native, "direct_entry_point", lambda: None)
    monkeypatch.setattr(direct.native, "load_kernel", lambda: None)
    envs.append(evogym.envs.WalkingFlat(BODY))
    for _ in range(3):
        np.testing.assert_allclose(*(env.step(PUSH)[0] for env in envs), rtol=0, atol=1e-9)


def test_a_window_without_tk_says_what_to_install(evogym, monkeypatch):
    monkeypatch.setitem(sys.modules, "tkinter", None)
    with pytest.raises(ep.InputError, match="python3-tk"):
        evogym.envs.WalkingFlat(BODY, render_mode="human").step(PUSH)


def test_a_tracking_camera_follows_and_holds_what_is_locked(evogym):
    env = evogym.envs.WalkingFlat(BODY)
    viewer = env.default_viewer
    viewer.set_resolution((40, 20))
    viewer.set_tracking_settings(scale=(0, 0), lock_y=0.0)
    viewer.render("img")
    assert viewer.pos == pytest.approx((2, 0))
    env.step(np.ones(3))
    env.sim.translate_object(3, 0, "robot")
    seen = []
    for _ in range(60):
        viewer.render("img")
        seen.append(viewer.pos[0])
        env.sim.revert(env.get_time())  # so that the jump is no speed
        env.step(np.ones(3))
    assert 2 < seen[0] < 10
    assert viewer.pos == pytest.approx((32, 0), abs=0.1)


def test_a_timer_holds_a_loop_to_its_rate(evogym, monkeypatch):
    clock, steps = [0.0], 0
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    timer = evogym.Timer(16)
    for clock[0] in np.arange(256) / 128:
        if timer.should_step():
            timer.step()
            steps += 1
    assert steps == 32
