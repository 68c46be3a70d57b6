import math
from operator import attrgetter

import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics import gym
from reference.traces import read

pytestmark = pytest.mark.usefixtures("native")

HEADER, RECORDED = read("accessors")
BODY = np.pad([[3, 0], [4, 3]], ((3, 0), (0, 3)))


def tolerance(method, arguments):
    if "orientation" in method or "ort" in method:
        # An object that has not turned has an angle that is rounding noise, in EvoGym too.
        return 1e-9 if arguments[-1] == "robot" and arguments[0] != 0 else 0.005
    in_world_units = 1e-9 if "vel" in method else 1e-11  # velocities magnify errors of position
    return in_world_units * (10 if method.startswith("sim.") else 1)


@pytest.mark.parametrize("index", range(len(HEADER["episodes"])))
def test_every_accessor_gives_what_evogyms_gave(index):
    episode, values = HEADER["episodes"][index], RECORDED[f"{index}/values"]
    env = gym.make(episode["task"], body=episode["body"], connections=episode["connections"])
    places = {"robot": episode["spawn"], **episode["places"]}
    for seed in range(400):  # until it draws the recorded layout
        env.reset(seed=seed)
        if places == {name: list(obj.pos) for name, obj in env.world.objects.items()}:
            break
    else:
        pytest.fail("no seed gives the recorded world")
    for action in RECORDED[f"{index}/actions"]:
        env.step(action)

    for (method, *arguments), (shape, dtype) in zip(
        episode["calls"], episode["kinds"], strict=True
    ):
        expected, values = np.split(values, [math.prod(shape)])
        found = np.asarray(attrgetter(method)(env.unwrapped)(*arguments))
        assert (list(found.shape), found.dtype.name) == (shape, dtype), method
        error = found.ravel() - expected
        if "orientation" in method or "ort" in method:
            error = (error + np.pi) % (2 * np.pi) - np.pi
        assert abs(error).max() <= tolerance(method, arguments), (method, arguments)


def test_the_clock_skips_a_dropped_step_and_starts_again_at_a_reset():
    env = gym.make("Walker-v0", body=BODY)
    at_first = env.object_pos_at_time(0, "robot")  # as in EvoGym, it needs no reset
    env.reset()
    for action in (1.5, 1.5, np.nan, 1.5):
        env.step(np.full(3, action))
    assert env.get_time() == 2
    for name in ("robot", "ground"):
        env.object_pos_at_time(0, name)[:] = -1  # a copy
    assert env.pos_at_time(0).min() == 0
    assert (env.object_pos_at_time(2, "robot") != at_first).any()
    env.reset()
    assert env.get_time() == 0
    np.testing.assert_array_equal(env.object_pos_at_time(0, "robot"), at_first)


def test_the_world_holds_the_robot_and_is_not_the_tasks_own():
    env = gym.make("Walker-v0", body=BODY)
    np.testing.assert_array_equal(env.world.objects["robot"].get_structure(), BODY)
    env.world.remove_object("ground")
    assert list(ep.get_task("Walker-v0").worlds[0].objects) == ["ground"]


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("object_pos_at_time", (1, "robot"), "from 0 to 0"),
        ("pos_at_time", (-1,), "time is -1"),
        ("get_pos_com_obs", ("box",), r"\['robot', 'ground'\]"),
        ("get_actuator_indices", ("ground",), "Use 'robot'"),
        ("get_floor_obs", ("robot", "ground", 2), "list of names"),
        ("get_floor_obs", ("robot", ["ground"], -1), "sight_dist"),
        ("get_ceil_obs", ("robot", ["ground"], 1, np.nan), "sight_range"),
        ("sim.translate_object", (1, 0, "robot"), "only reads"),
    ],
)
def test_bad_calls_are_refused(method, arguments, cause):
    with pytest.raises(ep.InputError, match=cause):
        attrgetter(method)(gym.make("Walker-v0", body=BODY))(*arguments)
