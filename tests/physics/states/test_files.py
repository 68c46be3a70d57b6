import io
import pickle
import zipfile
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.lib import format as npy_format
from numpy.testing import assert_allclose, assert_array_equal

import evogym_physics as ep

VERSION_1 = Path(__file__).parent / "files" / "version_1.npz"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "walk.npz"


def assert_identical(found, expected):
    for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert_array_equal(a, b, strict=True)


def assert_refused(path, cause):
    with pytest.raises(ep.InputError, match=cause) as error:
        ep.Trajectory.load(path)
    assert str(path) in str(error.value)


def test_a_round_trip_keeps_every_bit_in_any_precision(walk, tmp_path):
    path = tmp_path / "new" / "walk.trajectory"
    for trajectory in (walk, ep.Trajectory.stack([walk, walk])):
        with jax.enable_x64(False):
            trajectory.save(path)
            assert_identical(ep.Trajectory.load(path), trajectory)
    assert list(path.parent.iterdir()) == [path]


def test_version_1_is_still_read():
    """One actuator, told to widen for two steps of Walker-v0."""
    trajectory = ep.Trajectory.load(VERSION_1)
    assert (trajectory.steps, trajectory.status) == (2, ep.Status.RUNNING)
    assert trajectory.body.tolist() == [[ep.H_ACT]]
    assert trajectory.actions.tolist() == [[1.5], [1.5]]
    assert_allclose(trajectory.robot.position[0], [[[0.15, 0.15]]])
    assert (np.diff(trajectory.robot.length_ratio[:, 0, 0, 0]) > 0).all()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    trajectory = ep.Trajectory.load(VERSION_1)
    path.write_bytes(b"old")

    def fill_the_disk(stream, **arrays):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(ep.InputError, match=r"cannot write .*walk\.npz: No space"):
        trajectory.save(path)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_a_truncated_file_is_refused(path):
    data = VERSION_1.read_bytes()
    for length in (0, 1, *range(2, len(data), 97)):
        path.write_bytes(data[:length])
        assert_refused(path, "truncated or damaged. Copy or save it again")


def test_a_flipped_bit_never_gives_other_values(path):
    original, random = ep.Trajectory.load(VERSION_1), np.random.default_rng(0)
    refusals = 0
    for _ in range(150):
        data = bytearray(VERSION_1.read_bytes())
        data[random.integers(len(data))] ^= 1 << random.integers(8)
        path.write_bytes(data)
        try:
            assert_identical(ep.Trajectory.load(path), original)
        except ep.InputError:
            refusals += 1
    assert refusals > 50


def test_foreign_files_are_refused(path):
    assert_refused(path, "does not exist")
    assert_refused(path.parent, "is a folder")
    path.write_text("3 3 3")
    assert_refused(path, "not an .npz")
    path.write_bytes(pickle.dumps({"steps": 1}))
    assert_refused(path, "is a pickle")
    np.savez(path, body=np.ones((2, 2)))
    assert_refused(path, "not a trajectory: it holds body")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "novelty": 0}, "version 2.*up to 1. Upgrade"),
        ({"version": "one"}, "no valid format version"),
        ({"format": "champion"}, "not a trajectory"),
        ({"points": np.array([{}])}, "pickled Python objects, in points"),
        ({"robot.area": None}, "lacks robot.area"),
        ({"robot.area": np.zeros((2, 1, 1))}, r"robot.area has shape \(2, 1, 1\)"),
        ({"steps": 3}, "3 frames, which does not fit 3 steps"),
        ({"steps": 1.5}, "steps is not an array of whole numbers"),
    ],
)
def test_changed_entries_are_refused(path, change, cause):
    with np.load(VERSION_1) as arrays:
        np.savez(path, **{k: v for k, v in (dict(arrays) | change).items() if v is not None})
    assert_refused(path, cause)


def test_a_header_is_not_believed(path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
    npy_format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("points.npy", header.getvalue())
    assert_refused(path, "truncated or damaged")
