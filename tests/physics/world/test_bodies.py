import numpy as np
import pytest

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import (
    check_body,
    draw,
    get_full_connectivity,
    get_uniform,
    has_actuator,
    hashable,
    is_connected,
    sample_robot,
)


def random_grids(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield rng.choice(5, size=rng.integers(1, 7, size=2), p=[0.3, 0.3, 0.3, 0.05, 0.05])


def flood_fills(grid):
    cells = set(map(tuple, np.argwhere(grid).tolist()))
    if not cells:
        return False
    frontier = [cells.pop()]
    while frontier:
        row, column = frontier.pop()
        beside = cells & {
            (row - 1, column),
            (row + 1, column),
            (row, column - 1),
            (row, column + 1),
        }
        cells -= beside
        frontier += beside
    return not cells


def test_links_come_in_the_order_that_evogym_gives():
    links = get_full_connectivity([[0, 3, 3], [1, 2, 4], [4, 0, 1]])
    assert links.tolist() == [[1, 1, 2, 3, 3, 4, 5], [2, 4, 5, 4, 6, 5, 8]]
    assert get_full_connectivity([[3]]).shape == (2, 0)


def test_links_join_every_pair_of_side_neighbours_once():
    for grid in random_grids(100):
        cells = np.argwhere(grid)
        flat = np.flatnonzero(grid)
        first, second = np.nonzero(np.triu(abs(cells[:, None] - cells).sum(axis=2) == 1))
        np.testing.assert_array_equal(get_full_connectivity(grid), [flat[first], flat[second]])


def test_helpers_and_check_agree_with_a_flood_fill():
    for grid in random_grids(300):
        assert is_connected(grid) == flood_fills(grid)
        assert has_actuator(grid) == (grid.max() >= 3)
        if is_connected(grid) and has_actuator(grid):
            np.testing.assert_array_equal(check_body(grid), grid)
        else:
            with pytest.raises(InputError, match=r"pieces|no actuator"):
                check_body(grid)


def test_an_empty_grid_is_not_connected():
    assert not is_connected(np.zeros((2, 2)))


@pytest.mark.parametrize(
    "body", [[[3]], [[3.0, 5.0]], ((0, 0), (6, 0)), np.full((64, 64), 4, dtype=np.uint8)]
)
def test_valid_bodies_come_back_as_int32(body):
    checked = check_body(body)
    assert checked.dtype == np.int32
    np.testing.assert_array_equal(checked, body)


@pytest.mark.parametrize(
    ("body", "connections", "cause"),
    [
        ([3, 3], None, r"shape \(2,\).*2-D"),
        ([[]], None, "2-D"),
        (None, None, "2-D"),
        ([[3, 3], [3]], None, "row 2 has 1 entries and row 1 has 2"),
        ([[3, 7]], None, "unknown voxel code 7 in row 1, column 2"),
        ([[3, -1]], None, "unknown voxel code -1"),
        ([[3, 1.5]], None, "unknown voxel code 1.5"),
        ([[3, np.nan]], None, "unknown voxel code nan"),
        ([[3, 2**32 + 1]], None, "unknown voxel code"),
        ([["H", "V"]], None, "not plain numbers"),
        (np.broadcast_to(3, (10**6, 10**6)), None, "too large"),
        ([[3, 0], [0, 3]], None, "2 pieces.*row 1, column 1 to row 2, column 2.*corners"),
        ([[1, 2]], None, "no actuator"),
        ([[3, 3, 3]], [[0], [1]], "2 pieces.*missing links"),
        ([[3, 3]], [], "2 pieces"),
        ([[3, 3], [3, 3]], [[0, 1], [0, 2], [1, 3]], "Transpose"),
        ([[3, 3], [3, 3]], [[1], [2]], "do not share a side"),
        ([[3, 3], [3, 0]], [[1], [3]], "one of them is empty"),
        ([[3, 3]], [[0], [2]], "index 2"),
        ([[3, 3]], [[0], [-1]], "index -1"),
        ([[3, 3]], [[0.5], [1]], "index 0.5"),
        ([[3, 3]], [[0, 1], [1]], "ragged connections"),
    ],
)
def test_invalid_bodies_are_refused_by_name_and_cause(body, connections, cause):
    with pytest.raises(InputError, match=f"^my robot .*{cause}"):
        check_body(body, connections, source="my robot")


def test_a_cut_that_leaves_one_piece_is_allowed_in_any_direction():
    assert check_body([[3, 3], [3, 3]], [[1.0, 0, 2, 3], [0, 1, 0, 1]]).shape == (2, 2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (5, 5), (16, 16), (64, 64)])
@pytest.mark.parametrize("pd", [None, [1, 0, 0, 1e-12, 0], [5, 1, 1, 0, 1e-12]])
def test_sampled_robots_are_valid_however_unlikely(shape, pd):
    body, connections = sample_robot(shape, pd, rng=0)
    assert check_body(body, connections).shape == shape
    np.testing.assert_array_equal(connections, get_full_connectivity(body))
    if pd is not None:
        assert all(pd[code] > 0 for code in np.unique(body))


def test_small_robots_are_as_full_as_those_of_evogym():
    rng = np.random.default_rng(0)
    bodies = np.array([sample_robot((5, 5), rng=rng)[0] for _ in range(300)])
    assert (bodies == 0).mean() == pytest.approx(0.332, abs=0.02)  # measured on 1,500 of EvoGym's


def test_large_robots_keep_the_requested_share_of_each_code():
    pd = [0.6, 0.2, 0.0, 0.1, 0.1]
    body, _ = sample_robot((48, 48), pd, rng=1)
    np.testing.assert_allclose(np.bincount(body.ravel()) / body.size, pd, atol=0.03)


def test_the_seed_decides_the_robot():
    first, again, other = (sample_robot((5, 5), rng=seed)[0].tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("shape", "pd", "cause"),
    [
        ((0, 5), None, "positive"),
        (5, None, "rows, columns"),
        ((65, 5), None, "too large"),
        ((5, 5), [1, 1], "five weights"),
        ((5, 5), [1, 1, 1, 0, 0], "never draws an actuator"),
    ],
)
def test_impossible_samples_are_refused(shape, pd, cause):
    with pytest.raises(InputError, match=cause):
        sample_robot(shape, pd)


def test_evogyms_small_helpers():
    assert hashable(np.array([[3.0, 0, 4], [4, 3, 1]])) == "304431"
    assert get_uniform(4).tolist() == [0.25] * 4
    rng = np.random.default_rng(0)
    counts = np.bincount([draw([1, 0, 3], rng) for _ in range(400)])
    np.testing.assert_allclose(counts, [100, 0, 300], rtol=0.25)
    for weights in ([], [0, 0], [2, -1], [np.nan]):
        with pytest.raises(InputError, match="weights"):
            draw(weights)
    with pytest.raises(InputError, match="1 or more"):
        get_uniform(0)
