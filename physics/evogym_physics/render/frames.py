"""Pictures of one step, and of a whole episode."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.errors import InputError
from evogym_physics.render import camera, colors
from evogym_physics.render.config import RenderConfig, check_room, shown_steps
from evogym_physics.render.drawing import draw


class RenderStepOutput(NamedTuple):
    """What drawing needs of a step. From a scan, each field has a leading axis of time."""

    positions: Any  # (P, 2)
    spring_rest_length: Any  # (S,)
    reward: Any  # ()
    done: Any  # () bool


def as_shaped(values: Any, name: str, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """The values as floats, if they have one of the shapes. A letter stands for any size but 0."""
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not an array of numbers. Give one.") from None
    for shape in shapes:
        if array.ndim == len(shape) and all(
            size > 0 if isinstance(wanted, str) else size == wanted
            for size, wanted in zip(array.shape, shape, strict=True)
        ):
            return array
    wanted = " or ".join(str(shape).replace("'", "") for shape in shapes)
    raise InputError(f"{name} has shape {array.shape}. For this world give {wanted}.")


def moving_point_count(info: RenderInfo | None) -> int:
    if not isinstance(info, RenderInfo):
        raise InputError(
            f"render_info is a {type(info).__name__}. Take it from env.world_of(),"
            " instantiate_world or drawable_world."
        )
    return info.moving_point_count


def all_points(positions: np.ndarray, info: RenderInfo) -> np.ndarray:
    points = np.concatenate([positions, info.static_point_positions])
    if not np.isfinite(points[info.cell_vertices[info.cell_mask]]).all():
        raise InputError("some positions are not finite. Draw only the steps before the blow-up.")
    return points


def cell_fills(
    points: np.ndarray,
    info: RenderInfo,
    config: RenderConfig,
    rest_lengths: np.ndarray | None,
    ratios: np.ndarray | None = None,
) -> np.ndarray:
    if not config.dynamic_actuator_colors:
        ratios = np.ones(len(info.cell_types))
    elif ratios is None:
        ratios = colors.length_ratios(points, info, rest_lengths)
    return colors.cell_colors(points, info, ratios)


def _override(fills: np.ndarray, cells: np.ndarray, rgb: np.ndarray) -> None:
    is_given = (rgb >= 0).all(axis=-1)
    fills[cells[is_given]] = np.minimum(rgb[is_given], 255).round()


def render_frame(
    positions_np: ArrayLike,
    render_info: RenderInfo,
    config: RenderConfig | None = None,
    spring_rest_length_np: ArrayLike | None = None,
    camera_pos: ArrayLike | None = None,
    cell_actuation_np: ArrayLike | None = None,
    cell_color_overrides_np: ArrayLike | None = None,
) -> tuple[Image.Image, np.ndarray]:
    """An RGB image, and the centre of its view, to pass as the next frame's `camera_pos`.

    Args:
        positions_np: (P, 2), the moving points.
        render_info: the world's, with K cells.
        config: the defaults if None.
        spring_rest_length_np: (S,), to shade actuators by. Without it, their present lengths.
        camera_pos: (2,), where the camera was. Without it, it starts on its target.
        cell_actuation_np: (K,) length ratios, to shade actuators by instead.
        cell_color_overrides_np: (K, 3) RGB from 0 to 255; a negative or NaN row changes nothing.
    """
    info, config = render_info, config or RenderConfig()
    check_room(1, config)
    points = all_points(as_shaped(positions_np, "positions", (moving_point_count(info), 2)), info)
    cell_count = len(info.cell_types)
    rest_lengths, previous, ratios, overrides = (
        None if values is None else as_shaped(values, name, shape)
        for values, name, shape in (
            (spring_rest_length_np, "spring_rest_length_np", info.spring_init_rest_length.shape),
            (camera_pos, "camera_pos", (2,)),
            (cell_actuation_np, "cell_actuation_np", (cell_count,)),
            (cell_color_overrides_np, "cell_color_overrides_np", (cell_count, 3)),
        )
    )
    if previous is not None and not np.isfinite(previous).all():
        raise InputError(f"camera_pos is {previous}. Give a finite (x, y), or None.")
    fills = cell_fills(points, info, config, rest_lengths, ratios)
    if overrides is not None:
        _override(fills, np.arange(cell_count), overrides)
    (shot,) = camera.film([points], info, config, previous)
    return draw(points, info, fills, shot, config), shot.centre


def render_steps(
    steps: list[int] | np.ndarray,
    positions: np.ndarray,
    info: RenderInfo,
    config: RenderConfig,
    rest_lengths: np.ndarray | None = None,
    robot_rgb: np.ndarray | None = None,
) -> list[Image.Image]:
    """Those steps of checked arrays, each with a leading axis of time, under one moving camera."""
    check_room(len(steps), config)
    points_at = {step: all_points(positions[step], info) for step in steps}
    shots = camera.film(list(points_at.values()), info, config)
    images = []
    for (step, points), shot in zip(points_at.items(), shots, strict=True):
        fills = cell_fills(
            points, info, config, None if rest_lengths is None else rest_lengths[step]
        )
        if robot_rgb is not None:
            _override(fills, np.flatnonzero(info.cell_is_robot), robot_rgb[step])
        images.append(draw(points, info, fills, shot, config))
    return images


def render_episode(
    render_outputs: RenderStepOutput,
    render_info: RenderInfo,
    config: RenderConfig | None = None,
    *,
    robot_cell_rgb_np: ArrayLike | None = None,
) -> list[Image.Image]:
    """The frames of an episode, up to the step that ended it.

    Args:
        render_outputs: T steps, from a scan of `make_render_episode_step`.
        render_info: the world's.
        config: the defaults if None.
        robot_cell_rgb_np: (V, 3) or (T, V, 3), RGB from 0 to 255 for the robot's voxels in
            reading order; a negative or NaN row changes nothing.
    """
    info, config = render_info, config or RenderConfig()
    positions = as_shaped(render_outputs.positions, "positions", ("T", moving_point_count(info), 2))
    count, springs = len(positions), len(info.spring_init_rest_length)
    rest_lengths, robot_rgb = render_outputs.spring_rest_length, None
    if rest_lengths is not None:
        rest_lengths = as_shaped(rest_lengths, "spring_rest_length", (count, springs))
    if robot_cell_rgb_np is not None:
        shape = count, int(info.cell_is_robot.sum()), 3
        robot_rgb = as_shaped(robot_cell_rgb_np, "robot_cell_rgb_np", shape[1:], shape)
        robot_rgb = np.broadcast_to(robot_rgb, shape)
    done = as_shaped(render_outputs.done, "done", (count,))
    steps = shown_steps(int(done.argmax()) + 1 if done.any() else count, config)
    return render_steps(steps, positions, info, config, rest_lengths, robot_rgb)
