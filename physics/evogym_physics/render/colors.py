"""The colour of every cell."""

import numpy as np

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import CELL_SIZE, HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.world.voxels import CONTRACTILE, FIXED, H_ACT, RIGID, SOFT, V_ACT

SKY_BANDS = ((248, 250, 253), (236, 242, 250))
SKY_BAND_HEIGHT = 20 * CELL_SIZE
FLOOR_BANDS = ((214, 217, 222), (196, 200, 207))
MAJOR_GRID, MINOR_GRID = (200, 208, 220), (229, 233, 240)
OUTLINE = (24, 26, 32)
SEAM_SHADE = 0.8  # a line between cells is the cell's colour, darkened
FIXED_BANDS = ((138, 141, 147), (120, 123, 130))
BAND_WIDTH = 5 * CELL_SIZE  # wide enough not to strobe behind the fastest robots

# (RIGID, SOFT). Hue tells the robot from the task's item and from terrain that moves.
ROBOT_PASSIVE = ((52, 54, 60), (205, 207, 210))
ITEM_PASSIVE = ((104, 62, 140), (208, 176, 232))
TERRAIN_PASSIVE = ((112, 88, 62), (222, 205, 170))

# At the shortest, neutral and longest length.
ACTUATOR_SHADES = {
    H_ACT: ((176, 66, 0), (250, 142, 48), (255, 222, 170)),
    V_ACT: ((14, 62, 156), (76, 156, 232), (196, 230, 255)),
    CONTRACTILE: ((12, 98, 44), (72, 184, 100), (196, 240, 200)),
}
SHADE_STEP = 0.025  # of length ratio: few enough shades for all to fit in a GIF's palette

# A robot's voxels at rest.
VOXEL_COLORS = {RIGID: ROBOT_PASSIVE[0], SOFT: ROBOT_PASSIVE[1], FIXED: FIXED_BANDS[0]} | {
    code: neutral for code, (_, neutral, _) in ACTUATOR_SHADES.items()
}


def length_ratios(
    points: np.ndarray, info: RenderInfo, rest_lengths: np.ndarray | None
) -> np.ndarray:
    """(K,) each actuator's length over its initial length, along the axes that it drives."""
    cells = info.actuator_cell_indices
    if rest_lengths is None:
        corners = points[info.cell_vertices[cells]]
        sides = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=-1) / CELL_SIZE
        across, upward = sides[:, 0::2].mean(axis=1), sides[:, 1::2].mean(axis=1)
    else:
        across, upward = (
            (rest_lengths[springs] / info.spring_init_rest_length[springs]).mean(axis=1)
            for springs in (info.cell_h_spring_pairs[cells], info.cell_v_spring_pairs[cells])
        )
    types = info.cell_types[cells]
    ratios = np.ones(len(info.cell_types))
    ratios[cells] = np.where(
        types == H_ACT, across, np.where(types == V_ACT, upward, (across + upward) / 2)
    )
    return ratios


def cell_colors(points: np.ndarray, info: RenderInfo, ratios: np.ndarray) -> np.ndarray:
    """(K, 3) RGB. FIXED cells are chequered, so that motion along flat terrain shows."""
    centres = np.nan_to_num(points[info.cell_vertices].mean(axis=1))  # padding may be anywhere
    bands = np.floor(centres / BAND_WIDTH).sum(axis=1) % 2
    colors = np.array(FIXED_BANDS)[bands.astype(int)]

    is_item = np.isin(info.cell_vertices[:, 0], info.item_point_indices)
    is_rigid = info.cell_types == RIGID
    is_soft = np.isin(info.cell_types, [SOFT, *ACTUATOR_SHADES])  # only a robot's actuators act
    for cells, (rigid, soft) in (
        (info.cell_mask, TERRAIN_PASSIVE),
        (is_item, ITEM_PASSIVE),
        (info.cell_is_robot, ROBOT_PASSIVE),
    ):
        colors[cells & is_rigid], colors[cells & is_soft] = rigid, soft

    levels = np.round(np.nan_to_num(ratios, nan=1) / SHADE_STEP) * SHADE_STEP
    for code, shades in ACTUATOR_SHADES.items():
        cells = info.cell_is_robot & (info.cell_types == code)
        for channel, values in enumerate(zip(*shades, strict=True)):
            shade = np.interp(levels[cells], (LOWEST_ACTION, 1, HIGHEST_ACTION), values)
            colors[cells, channel] = np.round(shade)
    return colors
