"""Writing GIF, WebP and PNG files. A reader never sees half of one."""

import uuid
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

SUFFIXES = (".gif", ".webp", ".png")
GIF_TICK_MS = 10  # a GIF counts time in these


def _durations(count: int, config: RenderConfig, tick_ms: int) -> list[int]:
    """Whole ticks for each frame. Rounding the running time keeps the errors from adding up."""
    ends = np.round(np.arange(count + 1) * frame_ms(config) / tick_ms).astype(int)
    return (np.diff(ends) * tick_ms).tolist()


def _write(image: Image.Image, path: Path, file_format: str, **options: Any) -> str:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            image.save(draft, file_format, **options)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except (FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Give another path.") from None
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
    return _write(
        first,
        Path(path),
        "GIF",
        save_all=True,
        append_images=others,
        duration=_durations(len(images), config, GIF_TICK_MS),
        loop=0,
        palette=bytes(first.getpalette() or ()),  # or every frame would get a copy of its own
        optimize=config.optimize,
    )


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
        return _write(frames[0], path, "PNG", optimize=config.optimize)
    # For lossless WebP, quality and method set the effort spent on compression.
    effort = {"quality": 80, "method": 4} if config.optimize else {"quality": 25, "method": 1}
    timing = {"duration": _durations(len(frames), config, 1), "loop": 0}
    animation = {"save_all": True, "append_images": frames[1:], **timing}
    return _write(frames[0], path, "WEBP", lossless=True, **animation, **effort)
