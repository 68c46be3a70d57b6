"""A linked mesh under the numbers that the dense builder would give it. NumPy, on the host."""

import numpy as np

from evogym_physics.build.grid import precompute_grid
from evogym_physics.build.mesh import Mesh, corner_xs, corner_ys


def on_lattice(mesh: Mesh, structure: np.ndarray, x: int, y: int) -> tuple[Mesh, np.ndarray]:
    """The renumbered mesh of a fully linked body, and the new number of each of its points.

    The numbers set the order of the kernel's sums, so with these it steps a body to the same bits
    as in a batch.
    """
    height, width = structure.shape
    grid, cells = precompute_grid(height, width), np.flatnonzero(structure)
    lattice = np.stack(np.meshgrid(corner_xs(x, width), corner_ys(y, height)), axis=-1)
    positions = np.concatenate([lattice.reshape(-1, 2), lattice[1:-1, 1:-1].reshape(-1, 2)])

    points = np.empty(len(mesh.positions), np.int32)
    points[mesh.cell_corners] = grid.cell_corner_indices[cells]
    is_spare = np.ones(len(points), bool)  # the second point of a pinch
    is_spare[np.unique(points, return_index=True)[1]] = False
    row, column = np.divmod(points[is_spare], width + 1)
    points[is_spare] = len(grid.positions) + (row - 1) * (width - 1) + column - 1

    springs = np.empty(len(mesh.spring_ends), np.int32)
    springs[mesh.cell_springs] = grid.cell_springs[cells]
    ends = np.stack([grid.spring_a_idx, grid.spring_b_idx], axis=1)
    ends[springs] = points[mesh.spring_ends]
    spring, end = np.divmod(mesh.point_springs, 2)
    point_springs = np.full((len(positions), mesh.point_springs.shape[1]), -1, np.int32)
    point_springs[points] = np.where(mesh.point_springs < 0, -1, 2 * springs[spring] + end)
    renumbered = mesh._replace(
        positions=positions,
        spring_ends=ends,
        spring_lengths=grid.spring_rest_length,
        point_springs=point_springs,
        rigid_schedule=np.where(mesh.rigid_schedule < 0, -1, springs[mesh.rigid_schedule]),
        cell_corners=points[mesh.cell_corners],
        cell_springs=springs[mesh.cell_springs],
    )
    return renumbered, points
