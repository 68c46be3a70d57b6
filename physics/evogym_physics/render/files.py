"""Writing GIF, WebP and PNG files. A reader never sees half of one."""

import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.errors import InputError
from evogym_physics.render.config import RenderConfig, frame_ms, shown_steps
from evogym_physics.render.frames import as_shaped, moving_point_count, render_steps
from evogym_physics.render.palette import with_one_palette
from evogym_physics.storage import replacing

SUFFIXES = (".gif", ".webp", ".png")
GIF_TICK_MS = 10  # a GIF counts time in these


def _looping(later_frames: list[Image.Image], config: RenderConfig, tick_ms: int) -> dict[str, Any]:
    """Pillow's options for an animation. Rounding the running time keeps errors from adding up."""
    ticks = np.round(np.arange(len(later_frames) + 2) * frame_ms(config) / tick_ms).astype(int)
    durations = (np.diff(ticks) * tick_ms).tolist()
    return {"save_all": True, "append_images": later_frames, "duration": durations, "loop": 0}


def _encoded(image: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def _write(contents: bytes, path: Path) -> str:
    with replacing(path) as stream:
        stream.write(contents)
    return str(path)


def save_gif(
    frames: Iterable[Image.Image], path: str | PathLike[str], config: RenderConfig | None = None
) -> str:
    """Writes the frames as a looping GIF with one palette, and returns the path."""
    config = config or RenderConfig()
    images = list(frames)
    if not images:
        raise InputError(f"there are no frames to write to {path}. Give at least one.")
    if not all(isinstance(image, Image.Image) and image.size == images[0].size for image in images):
        raise InputError(f"the frames for {path} are not Pillow images of one size. Give such.")
    images = [image if image.mode == "RGB" else image.convert("RGB") for image in images]
    first, *others = with_one_palette(images, config.max_colors, config.dither)
    options = _looping(others, config, GIF_TICK_MS)
    options["palette"] = bytes(first.getpalette() or ())  # or each frame gets a copy of its own
    # Pillow optimises by making unchanged pixels transparent, which a moving camera can defeat.
    ways = (False, True) if config.optimize else (False,)
    candidates = [_encoded(first, "GIF", optimize=way, **options) for way in ways]
    return _write(min(candidates, key=len), Path(path))


def save_animation(
    positions: ArrayLike,
    render_info: RenderInfo,
    path: str | PathLike[str],
    config: RenderConfig | None = None,
) -> str:
    """Draws an episode into a file, and returns the path. The last step is always shown.

    Args:
        positions: (T, P, 2), the moving points at each control step; or (P, 2) for a still.
        render_info: the world's.
        path: ends in .gif or .webp, or in .png for a still of the last step.
        config: the defaults if None.
    """
    config, path = config or RenderConfig(), Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot tell a format from {path}. End it in {' or '.join(SUFFIXES)}.")
    shape = moving_point_count(render_info), 2
    positions = as_shaped(positions, "positions", ("T", *shape), shape)
    positions = positions if positions.ndim == 3 else positions[None]

    steps = [len(positions) - 1] if suffix == ".png" else shown_steps(len(positions), config)
    frames = render_steps(steps, positions, render_info, config)
    if suffix == ".gif":
        return save_gif(frames, path, config)
    if suffix == ".png":
        return _write(_encoded(frames[0], "PNG", optimize=config.optimize), path)
    # For lossless WebP, quality and method set the effort spent on compression.
    effort = {"quality": 80, "method": 4} if config.optimize else {"quality": 25, "method": 1}
    options = _looping(frames[1:], config, 1) | effort
    return _write(_encoded(frames[0], "WEBP", lossless=True, **options), path)
