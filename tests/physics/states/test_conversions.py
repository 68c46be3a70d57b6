import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import evogym_physics as ep


def test_a_local_frame_for_each_time(walk):
    root = walk.objects.select(0)
    local = walk.objects.to_local(root.position, root.rotation)
    assert_allclose(local.select(0).position, 0, atol=1e-15)
    assert_allclose(local.select(0).rotation, 0, atol=1e-15)
    distances = np.linalg.norm(walk.objects.position - root.position[:, None], axis=-1)
    assert_allclose(np.linalg.norm(local.position, axis=-1), distances, atol=1e-14)


def test_a_quarter_turn():
    state = ep.ObjectState(
        position=np.array([[1.0, 3.0], [0, 0]]),
        rotation=np.array([-3.0, 0]),
        velocity=np.array([[1.0, 0.0], [0, 0]]),
        angular_velocity=np.array([5.0, 0]),
        mask=np.array([True, False]),
    )
    local = state.to_local([1.0, 1.0], np.pi / 2)
    assert_allclose(local.position, [[2, 0], [0, 0]], atol=1e-15)
    assert_allclose(local.rotation, [1.5 * np.pi - 3, 0])
    assert_allclose(local.velocity, [[0, -1], [0, 0]], atol=1e-15)
    assert_allclose(local.angular_velocity, [5, 0])
    with pytest.raises(ep.InputError, match=r"position has shape \(3,\)"):
        state.to_local([1.0, 1.0, 0.0])
    with pytest.raises(ep.InputError, match=r"rotation has shape \(3,\)"):
        state.to_local([1.0, 1.0], np.zeros(3))
    with pytest.raises(ep.InputError, match="no object 2 among 2"):
        state.select(2)


def test_states_survive_strict_json(walk):
    walk.robot.area[3, 0, 0] = np.nan
    one_object = ep.ObjectState(*(field[5, 1] for field in walk.objects))
    for state in (walk.robot, walk.objects, one_object):
        again = type(state).from_dict(json.loads(json.dumps(state.to_dict(), allow_nan=False)))
        for expected, found in zip(state, again, strict=True):
            assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rotation": ...}, "lacks rotation"),
        ({"spin": [0]}, "unknown entries spin"),
        ({"position": [[0, 0, 0]]}, r"position has shape \(1, 3\), where \(1, 2\)"),
        ({"rotation": [0, 1]}, r"rotation has shape \(2,\), where \(1,\)"),
        ({"velocity": [[0, 0], [0]]}, "velocity is not an array of numbers"),
        ({"rotation": ["1.5"]}, "rotation is not an array of numbers"),
        ({"rotation": [{}]}, "rotation is not an array of numbers"),
        ({"mask": [None]}, "mask is not an array of true or false"),
    ],
)
def test_a_bad_dict_is_refused(change, message):
    good = {
        "position": [[0, 0]],
        "rotation": [0],
        "velocity": [[0, 0]],
        "angular_velocity": [0],
        "mask": [True],
    }
    assert ep.ObjectState.from_dict(good).position.dtype == float
    with pytest.raises(ep.InputError, match=message):
        ep.ObjectState.from_dict({k: v for k, v in (good | change).items() if v is not ...})
