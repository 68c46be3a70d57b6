import itertools

import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.tasks.geometry import hull_area
from evogym_physics.tasks.scans import TerrainPoints, scan, static_columns

pytestmark = pytest.mark.usefixtures("float64")


def plain_hull_area(points):
    """By the shoelace formula, over the pairs that have every other point on their left."""
    area = 0
    for a, b in itertools.permutations(points, 2):
        (x, y), (others_x, others_y) = b - a, (points - a).T
        area += (x * others_y - y * others_x >= 0).all() * (a[0] * b[1] - a[1] * b[0]) / 2
    return area


def test_hull_area_matches_brute_force():
    rng, area = np.random.default_rng(0), jax.jit(hull_area)
    for _ in range(20):
        points, mask = rng.normal(size=(16, 2)), np.arange(16) < rng.integers(3, 17)
        assert area(points, mask) == pytest.approx(plain_hull_area(points[mask]))
    lattice = np.indices((4, 4)).reshape(2, -1).T * 0.1  # collinear, with equal x
    assert area(lattice, np.ones(16, bool)) == pytest.approx(0.09)


@pytest.mark.parametrize("angle", [0.3, 2.0, -0.3])
def test_orientation_of_a_rigid_turn(angle):
    points = np.random.default_rng(0).normal(size=(9, 2))
    turned = points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    measured = jax.jit(ep.compute_orientation)(turned + 5, points)
    assert measured == pytest.approx(angle % (2 * np.pi), abs=1e-6)


def test_a_scan_by_columns_sees_what_one_over_all_points_does():
    rng = np.random.default_rng(0)
    points = 0.1 * rng.integers(0, [30, 10], (80, 2))
    terrain = TerrainPoints(static_columns(points, 30), np.zeros((0, 2)))
    centres = rng.uniform([-1, 0], [4, 1], (200, 2))
    by_columns = jax.jit(jax.vmap(lambda centre: scan(centre, terrain, 5, upward=False)))(centres)
    over_all = jax.jit(jax.vmap(lambda centre: ep.get_floor_obs(centre, points, True, 5)))(centres)
    np.testing.assert_allclose(by_columns, over_all, rtol=0, atol=1e-15)  # one fuses a multiply
    assert 0.2 < np.mean(over_all < 0.5) < 0.8
