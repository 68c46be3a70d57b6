"""Where the camera looks, and how much it takes in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.render.config import RenderConfig

# The camera aims no lower than this share of the view's height above the floor, so that a robot
# on the ground has sky above it and little earth below.
LOWEST_AIM = 0.35
ZOOM_PER_FRAME = 1.03  # the fastest that an episode's view widens or narrows


class Shot(NamedTuple):
    centre: np.ndarray  # (2,), world units
    width: float  # world units


def subject_box(points: np.ndarray, info: RenderInfo, config: RenderConfig) -> np.ndarray:
    """The padded lower left and upper right corners of what the camera is to show."""
    if config.camera_mode == "fit_world" or len(info.robot_point_indices) == 0:
        subject = points[info.cell_vertices[info.cell_mask].ravel()]
    elif config.camera_mode == "fit_robot":
        subject = points[np.concatenate([info.robot_point_indices, info.item_point_indices])]
    else:
        subject = points[info.robot_point_indices]
    if len(subject) == 0:
        subject = np.zeros((1, 2))
    padding = config.camera_padding
    return np.array([subject.min(axis=0) - padding, subject.max(axis=0) + padding])


def _width_to_hold(box: np.ndarray, centre: np.ndarray, config: RenderConfig) -> float:
    if config.camera_mode in ("follow", "fixed"):
        return config.viewport_width
    reach_x, reach_y = abs(box - centre).max(axis=0)
    return max(config.viewport_width, 2 * reach_x, 2 * reach_y * config.width / config.height)


def _centre(
    box: np.ndarray, width: float, config: RenderConfig, previous: np.ndarray | None
) -> np.ndarray:
    if previous is not None and (config.camera_mode == "fixed" or config.camera_smoothing == 0):
        return previous
    size = np.array([width, width * config.height / config.width])
    middle = box.mean(axis=0)
    centre = np.array([middle[0], max(middle[1], LOWEST_AIM * size[1])])
    if previous is not None:
        centre = previous + config.camera_smoothing * (centre - previous)
    # A subject that outruns the smoothing drags the camera along.
    slack = np.maximum(size - (box[1] - box[0]), 0) / 2
    return np.clip(centre, middle - slack, middle + slack)


def film(
    frames: Sequence[np.ndarray],
    info: RenderInfo,
    config: RenderConfig,
    centre: np.ndarray | None = None,
) -> list[Shot]:
    """A shot for each frame's points (moving, then static). `centre` is where the camera was."""
    boxes = [subject_box(points, info, config) for points in frames]
    widths = [_width_to_hold(box, box.mean(axis=0), config) for box in boxes]
    # The view widens ahead of need and narrows late, so that it does not pump.
    for index in range(1, len(widths)):
        widths[index] = max(widths[index], widths[index - 1] / ZOOM_PER_FRAME)
    for index in reversed(range(len(widths) - 1)):
        widths[index] = max(widths[index], widths[index + 1] / ZOOM_PER_FRAME)

    shots = []
    for box, width in zip(boxes, widths, strict=True):
        centre = _centre(box, width, config, centre)
        shots.append(Shot(centre, max(width, _width_to_hold(box, centre, config))))
    return shots
