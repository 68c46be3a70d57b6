"""Links between the cells of one object.

Links are a (2, k) array of flat indices, row * width + column, into a grid whose top row is first.
"""

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError
from evogym_physics.world.voxels import EMPTY

_REMEDY = "Correct the connections, or leave them out to link all cells that share a side."


def get_full_connectivity(structure: ArrayLike) -> np.ndarray:
    """Link all non-empty cells that share a side: (2, k), each link once.

    The order is EvoGym's: cells in reading order, the link to the right before the one downward.
    """
    filled = np.asarray(structure) != EMPTY
    if filled.ndim != 2:
        raise InputError(f"the structure has shape {filled.shape}. Give a 2-D grid of voxels.")
    width = filled.shape[1]
    linked = np.zeros((*filled.shape, 2), dtype=bool)
    linked[:, :-1, 0] = filled[:, :-1] & filled[:, 1:]
    linked[:-1, :, 1] = filled[:-1] & filled[1:]
    cell, downward = np.divmod(np.flatnonzero(linked), 2)
    return np.stack([cell, cell + np.where(downward, width, 1)])


def check_connections(
    structure: np.ndarray, connections: ArrayLike | None, *, source: str
) -> np.ndarray:
    """Return the links in the form and order of `get_full_connectivity`; None means all of them.

    As in EvoGym, the direction of a pair and repeats do not matter.
    """
    if connections is None:
        return get_full_connectivity(structure)
    pairs = _as_pairs(connections, source)
    in_grid = (pairs >= 0) & (pairs < structure.size) & (pairs == np.floor(pairs))
    if not in_grid.all():
        raise InputError(
            f"{source} has connections with the index {pairs[~in_grid][0]}, but its cells are "
            f"numbered 0 to {structure.size - 1} (row * width + column). {_REMEDY}"
        )
    pairs = np.sort(pairs.astype(np.int64), axis=0)
    rows, columns = np.divmod(pairs, structure.shape[1])
    apart = abs(rows[0] - rows[1]) + abs(columns[0] - columns[1]) != 1
    empty = (structure[rows, columns] == EMPTY).any(axis=0)
    for wrong, cause in ((apart, "they do not share a side"), (empty, "one of them is empty")):
        if wrong.any():
            first, second = pairs[:, wrong.argmax()]
            raise InputError(
                f"{source} has connections that link cells {first} and {second} "
                f"(row * width + column), but {cause}. {_REMEDY}"
            )
    return np.stack(np.divmod(np.unique(pairs[0] * structure.size + pairs[1]), structure.size))


def first_cell_of_each_piece(structure: np.ndarray, links: np.ndarray) -> list[int]:
    """One flat index for each group of linked cells, in reading order."""
    return [cells[0] for cells in cells_of_each_piece(structure, links)]


def cells_of_each_piece(structure: np.ndarray, links: np.ndarray) -> list[list[int]]:
    """The flat indices of each group of linked cells, all in reading order."""
    leader = {cell: cell for cell in np.flatnonzero(structure).tolist()}

    def find(cell: int) -> int:
        while leader[cell] != cell:
            leader[cell] = leader[leader[cell]]
            cell = leader[cell]
        return cell

    for first, second in links.T.tolist():
        earlier, later = sorted((find(first), find(second)))
        leader[later] = earlier
    pieces: dict[int, list[int]] = {}
    for cell in leader:
        pieces.setdefault(find(cell), []).append(cell)
    return list(pieces.values())


def _as_pairs(connections: ArrayLike, source: str) -> np.ndarray:
    try:
        pairs = np.asarray(connections)
    except ValueError:
        raise InputError(f"{source} has ragged connections; (2, k) is needed. {_REMEDY}") from None
    if pairs.size == 0:
        return np.zeros((2, 0), dtype=np.int64)
    if pairs.dtype.kind not in "iuf":
        raise InputError(f"{source} has connections that are not plain numbers. {_REMEDY}")
    if pairs.ndim != 2 or len(pairs) != 2:
        transposed = pairs.ndim == 2 and pairs.shape[1] == 2
        raise InputError(
            f"{source} has connections of shape {pairs.shape}; (2, k) is needed, one link a "
            f"column. {'Transpose them.' if transposed else _REMEDY}"
        )
    return pairs
