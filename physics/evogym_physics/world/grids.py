"""Turning what a user calls a grid of voxels into a checked array of codes."""

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.errors import InputError

_CODE_NAMES = (
    "0 (empty), 1 (rigid), 2 (soft), 3 (horizontal actuator), 4 (vertical actuator), "
    "5 (fixed), 6 (contractile)"
)
_HIGHEST_NAMED_CODE = 6


def check_grid(grid: ArrayLike, *, source: str, max_side: int, max_code: int) -> np.ndarray:
    """Return `grid` as a new (H, W) int32 array, or raise an InputError that names `source`."""
    try:
        array = np.asarray(grid)
    except ValueError:
        raise InputError(f"{source} is ragged: {_describe_ragged(grid)}") from None
    if array.ndim != 2 or array.size == 0:
        raise InputError(
            f"{source} has shape {array.shape}, so it is not a 2-D grid of voxels. "
            "Give one grid of voxel codes, as rows and columns, top row first."
        )
    check_size(*array.shape, source=source, max_side=max_side)
    if array.dtype.kind not in "iuf":
        raise InputError(
            f"{source} holds values that are not plain numbers. Use the codes {_CODE_NAMES}."
        )
    known = (array >= 0) & (array <= max_code) & (array == np.floor(array))
    if not known.all():
        row, column = np.argwhere(~known)[0]
        slopes = f", or a slope up to {max_code}" if max_code > _HIGHEST_NAMED_CODE else ""
        raise InputError(
            f"{source} has the unknown voxel code {array[row, column]} in row {row + 1}, column "
            f"{column + 1} (counting from 1 at the top left). Use {_CODE_NAMES}{slopes}."
        )
    return array.astype(np.int32, order="C")


def check_size(height: int, width: int, *, source: str, max_side: int) -> None:
    """Refuse a grid by its size alone, so that callers can ask before they allocate it."""
    if max(height, width) > max_side:
        raise InputError(
            f"{source} is too large: {height} rows by {width} columns, where the limit is "
            f"{max_side} a side. Use a smaller grid."
        )


def _describe_ragged(rows: object) -> str:
    if isinstance(rows, list | tuple):
        lengths = [len(row) if isinstance(row, list | tuple | np.ndarray) else 1 for row in rows]
        for number, length in enumerate(lengths, start=1):
            if length != lengths[0]:
                return (
                    f"row {number} has {length} entries and row 1 has {lengths[0]}. "
                    "Fill the short rows with 0 (empty)."
                )
    return "its rows differ in shape. Give rows of equal length, with one number a cell."
