"""A task's worlds as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from evogym_physics.build.scenery import Scenery, scenery_of
from evogym_physics.build.template import WorldTemplate
from evogym_physics.errors import InputError
from evogym_physics.tasks.scans import StaticColumns, leans_of, static_columns

_SIZE_STEP = 16  # cells


class Layout(NamedTuple):
    scenery: Scenery
    columns: StaticColumns | None
    item_points: np.ndarray  # int, counted from the first point after the robot's
    moving_leans: np.ndarray  # (points after the robot's, 2), for scans


def layout_of(template: WorldTemplate, item: str | None, task_id: str) -> Layout:
    scenery = scenery_of(template)
    columns = scenery.terrain and static_columns(
        np.asarray(scenery.terrain.point_positions), template.grid_w
    )
    moving = [obj for obj in template.object_templates if obj.is_dynamic]
    names = [obj.name for obj in moving]
    if item is not None and item not in names:
        raise InputError(
            f"the item of task {task_id!r} is {item!r}, which is not a moving object of"
            f" its world. Choose from {names}."
        )
    is_item = [obj.name == item for obj in moving for _ in range(obj.point_count)]
    leans = leans_of(scenery.moving.positions if scenery.moving else np.zeros((0, 2)))
    return Layout(scenery, columns, np.flatnonzero(is_item), leans)


def stacked(layouts: Sequence[Layout], task_id: str) -> Layout:
    depth = max(len(layout.columns.window) if layout.columns else 0 for layout in layouts)
    layouts = [
        layout._replace(columns=layout.columns and layout.columns._replace(window=np.arange(depth)))
        for layout in layouts
    ]
    try:
        return jax.tree.map(lambda *tables: np.stack(tables), *layouts)
    except ValueError:
        raise InputError(
            f"the worlds of task {task_id!r} hold different objects. Give worlds that differ"
            " only in where their objects stand."
        ) from None


def roomy_size(template: WorldTemplate) -> WorldTemplate:
    """With its grid rounded up, so that terrains of about one size get the same shapes."""
    height, width = (-(-side // _SIZE_STEP) * _SIZE_STEP for side in template[:2])
    return template._replace(grid_h=height, grid_w=width)


def with_fixed_shapes(layout: Layout) -> Layout:
    """Pads the static terrain to the most that its grid can hold. No lookup leads to padding."""
    terrain, columns = layout.scenery.terrain, layout.columns
    if terrain is None or columns is None:
        return layout
    cells, rows = terrain.cell_lookup.size, terrain.cell_lookup.shape[1]

    def grown(table: np.ndarray | None, length: int) -> np.ndarray | None:
        if table is None:
            return None
        return np.concatenate([table, np.repeat(table[-1:], length - len(table), axis=0)])

    per_cell = "cell_vertices", "cell_types", "surface_edge_mask", "slanted_edge_mask"
    terrain = terrain._replace(
        point_positions=grown(terrain.point_positions, 4 * cells),  # type: ignore[arg-type]
        **{name: grown(getattr(terrain, name), cells) for name in per_cell},  # type: ignore[arg-type]
    )
    per_point = {name: grown(getattr(columns, name), 4 * cells) for name in ("points", "leans")}
    columns = columns._replace(window=np.arange(4 * rows), **per_point)  # type: ignore[arg-type]
    return layout._replace(scenery=layout.scenery._replace(terrain=terrain), columns=columns)
