"""What a View measures, for NumPy's points without padding. The tests hold the two together."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError
from evogym_physics.tasks.geometry import FULL_TURN, LEAST_RADII, NEARLY_ONE


def spokes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's distance from their mean, and the x and y of its direction."""
    # EvoGym's simulator adds them four at a time. An unturned object's angle is this sum's noise.
    grouped = 1 + (len(points) - 1) // 4 * 4
    pairs = points[1:grouped:2] + points[2:grouped:2]
    terms = np.concatenate([points[:1], pairs[::2] + pairs[1::2], points[grouped:]])
    x, y = (points - np.add.accumulate(terms)[-1] / len(points)).T
    radii = np.sqrt(x * x + y * y)
    divisors = np.maximum(radii, 1e-300)
    return radii, x / divisors, y / divisors


def orientation(points: np.ndarray, initial_spokes: tuple[np.ndarray, ...]) -> float:
    """As `compute_orientation`."""
    (radii, x, y), (initial_radii, initial_x, initial_y) = spokes(points), initial_spokes
    cosines = initial_x * x + initial_y * y
    cosines[(cosines > 1) | (initial_radii * radii < LEAST_RADII)] = NEARLY_ONE
    cosines[cosines < -1] = -NEARLY_ONE
    turn = float(np.add.reduce(initial_radii * np.arccos(cosines)) / np.add.reduce(initial_radii))
    return FULL_TURN - turn if np.add.reduce(initial_x * y - initial_y * x) < 0 else turn


def scan(
    seer: np.ndarray, points: np.ndarray, sight_dist: int, sight_range: float, upward: bool
) -> np.ndarray:
    """As `scans.scan`, from the mean of the points `seer`. Range and result are in cells."""
    # Divided and then added in turn, as in EvoGym: ties hang on the last bit.
    x, y = (np.add.accumulate(seer / CELL_SIZE)[-1] / len(seer)).tolist()
    across, heights = points.T / CELL_SIZE
    edges = x + np.arange(-sight_dist - 0.5, sight_dist + 1)
    distances = heights - y if upward else y - heights
    bins = edges.searchsorted(across)
    bins *= (distances > 0) & (bins == edges.searchsorted(across, "right"))
    nearest = np.full(len(edges) + 1, sight_range, float)  # the first and last take the unseen
    np.minimum.at(nearest, bins, distances)
    return nearest[1:-1]


def check_sight(terrain_list: Collection[str], sight_dist: int, sight_range: float) -> None:
    if isinstance(terrain_list, str) or not np.iterable(terrain_list) or len(terrain_list) == 0:
        raise InputError(f"terrain_list is {terrain_list!r}. Give a list of names.")
    if not isinstance(sight_dist, int | Integral) or sight_dist < 0:
        raise InputError(f"sight_dist is {sight_dist!r}. Give a whole number of voxels, 0 or more.")
    if not isinstance(sight_range, int | float | Real) or not sight_range >= 0:
        raise InputError(f"sight_range is {sight_range!r}. Give a number of voxels, 0 or more.")


def turns_left(first: Iterable[float], second: Iterable[float], third: Iterable[float]) -> bool:
    """Or goes straight on, along the path through three points."""
    (x1, y1), (x2, y2), (x3, y3) = first, second, third
    return (y3 - y1) * (x2 - x1) >= (y2 - y1) * (x3 - x1)


def convex_hull(points: np.ndarray) -> np.ndarray:
    """Its corners, anticlockwise from the leftmost of (n, 2) points."""
    by_x, hull = sorted(points.tolist()), []
    for path in by_x, by_x[::-1]:
        half: list[list[float]] = []
        for point in path:
            while len(half) > 1 and turns_left(half[-2], point, half[-1]):
                half.pop()
            half.append(point)
        hull += half[:-1]
    return np.array(hull)


def polygon_area(corners: np.ndarray) -> float:
    """Positive if they run anticlockwise."""
    x, y = (corners - corners[0]).T
    return float(np.add.reduce(x[:-1] * y[1:] - y[:-1] * x[1:]) / 2)
