"""Robot bodies: (H, W) grids of voxel codes, top row first. Checking them and drawing them."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError
from evogym_physics.world.grids import check_grid, check_size
from evogym_physics.world.links import (
    check_connections,
    first_cell_of_each_piece,
    get_full_connectivity,
)
from evogym_physics.world.voxels import (
    ACTUATOR_TYPES,
    CONTRACTILE,
    EMPTY,
    H_ACT,
    MAX_BODY_SIDE,
    V_ACT,
)

__all__ = [
    "check_body",
    "draw",
    "get_full_connectivity",
    "get_uniform",
    "has_actuator",
    "hashable",
    "is_connected",
    "sample_robot",
]

# Weights of the codes 0 to 4, as in EvoGym.
_DEFAULT_WEIGHTS = (0.6, 0.2, 0.2, 0.2, 0.2)
# Cells that `sample_robot` draws before it gives up on luck: 800 tries at 5 × 5, 78 at 16 × 16.
_REJECTION_BUDGET = 20_000
_MAX_TRIES = 1000


def is_connected(structure: ArrayLike) -> bool:
    """Whether the non-empty cells form exactly one piece, joined by their sides."""
    links = get_full_connectivity(structure)
    return len(first_cell_of_each_piece(np.asarray(structure), links)) == 1


def has_actuator(structure: ArrayLike) -> bool:
    """Whether any cell is an actuator."""
    cells = np.asarray(structure)
    return any((cells == code).any() for code in ACTUATOR_TYPES)


def hashable(robot: ArrayLike) -> str:
    """The codes in reading order, as one string. As in EvoGym, it leaves out the shape."""
    return "".join(map(str, np.asarray(robot).astype(int).flat))


def get_uniform(x: int) -> np.ndarray:
    """`x` equal probabilities."""
    if not isinstance(x, Integral) or x < 1:
        raise InputError(f"a distribution of {x!r} entries is not possible. Give 1 or more.")
    return np.full(x, 1 / x)


def draw(pd: ArrayLike, rng: np.random.Generator | int | None = None) -> int:
    """An index, drawn by the weights `pd`. `rng` is a generator or a seed."""
    odds = check_weights(pd)
    return int(np.random.default_rng(rng).choice(len(odds), p=odds))


def check_weights(pd: ArrayLike) -> np.ndarray:
    """As probabilities."""
    weights = np.asarray(pd, dtype=float)
    if weights.ndim != 1 or not 0 < weights.sum() < np.inf or weights.min() < 0:
        raise InputError(f"pd is {pd!r}. Give a list of weights, none negative and not all 0.")
    return weights / weights.sum()


def check_body(
    body: ArrayLike, connections: ArrayLike | None = None, *, source: str = "the body"
) -> np.ndarray:
    """Return `body` as a new (H, W) int32 array, top row first, if it can be simulated.

    Raises:
        InputError: naming `source`, if the body is not a 2-D grid of the codes 0 to 6, is too
            large, has no actuator or is in several pieces (under `connections`, if given), or if
            `connections` are not (2, k) pairs of non-empty cells that share a side.
    """
    grid = check_grid(body, source=source, max_side=MAX_BODY_SIDE, max_code=CONTRACTILE)
    links = check_connections(grid, connections, source=source)
    if not has_actuator(grid):
        raise InputError(
            f"{source} has no actuator, so it cannot move. "
            f"Make at least one cell a {H_ACT} (horizontal) or a {V_ACT} (vertical)."
        )
    pieces = first_cell_of_each_piece(grid, links)
    if len(pieces) > 1:
        first, second = (
            f"row {cell // grid.shape[1] + 1}, column {cell % grid.shape[1] + 1}"
            for cell in pieces[:2]
        )
        remedy = (
            "Add the missing links to its connections, or leave them out to link all neighbours."
            if is_connected(grid)
            else "Join the pieces side to side (corners do not hold), or keep only one."
        )
        raise InputError(
            f"{source} is in {len(pieces)} pieces: nothing connects {first} to {second} "
            f"(counting from 1 at the top left). {remedy}"
        )
    return grid


def sample_robot(
    shape: tuple[int, int],
    pd: ArrayLike | None = None,
    rng: np.random.Generator | int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a body that is in one piece and has an actuator: (structure, connections).

    Like EvoGym, this draws every cell by the weights `pd` of the codes 0 to 4 until a draw is
    valid. On large or sparse grids that may never happen, so after a bounded number of tries the
    voxels of the last draw are rearranged into one piece.

    Args:
        shape: (rows, columns).
        pd: five weights, which need not sum to 1. The default is EvoGym's: 0.6 for empty, else 0.2.
        rng: a generator or a seed.
    """
    height, width = check_shape(shape)
    odds = check_odds(pd)
    rng = np.random.default_rng(rng)
    for _ in range(min(_MAX_TRIES, _REJECTION_BUDGET // (height * width))):
        body = rng.choice(len(odds), size=(height, width), p=odds).astype(np.int32)
        if has_actuator(body) and is_connected(body):
            break
    else:
        body = _regrow(body, odds, rng)
    return body, get_full_connectivity(body)


def check_shape(shape: tuple[int, int]) -> tuple[int, int]:
    sides = np.asarray(shape)
    if sides.shape != (2,) or sides.dtype.kind not in "iu" or sides.min() < 1:
        raise InputError(f"shape is {shape}. Give (rows, columns), both whole and positive.")
    height, width = sides.tolist()
    check_size(height, width, source="the body to sample", max_side=MAX_BODY_SIDE)
    return height, width


def check_odds(pd: ArrayLike | None) -> np.ndarray:
    """The probabilities of the codes 0 to 4. None stands for EvoGym's."""
    weights = np.asarray(_DEFAULT_WEIGHTS if pd is None else pd, dtype=float)
    if weights.shape != (5,) or not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError(f"pd is {pd!r}. Give five weights, none negative, for the codes 0 to 4.")
    if weights[H_ACT] + weights[V_ACT] == 0:
        raise InputError(f"pd never draws an actuator. Give weight to code {H_ACT} or {V_ACT}.")
    return weights / weights.sum()


def _regrow(drawn: np.ndarray, odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lay the draw's voxels down again, each beside an earlier one.

    Keeping only the largest piece would be simpler, but leaves a crumb of a sparse draw.
    """
    voxels = drawn[drawn != EMPTY]
    if not has_actuator(voxels):
        horizontal = rng.random() < odds[H_ACT] / (odds[H_ACT] + odds[V_ACT])
        voxels = np.append(voxels[1:], H_ACT if horizontal else V_ACT)
    height, width = drawn.shape
    body = np.zeros_like(drawn)
    frontier = [(int(rng.integers(height)), int(rng.integers(width)))]
    reached = set(frontier)
    for voxel in rng.permutation(voxels):
        row, column = frontier.pop(rng.integers(len(frontier)))
        body[row, column] = voxel
        for cell in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= cell[0] < height and 0 <= cell[1] < width and cell not in reached:
                reached.add(cell)
                frontier.append(cell)
    return body
