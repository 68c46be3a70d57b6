"""Writing animations, stills and filmstrips. A reader never sees half of one."""

import io
import subprocess
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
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

_ANIMATED = (".gif", ".webp", ".mp4")
SUFFIXES = (*_ANIMATED, ".png", ".svg", ".pdf")
_USUAL_FILMSTRIP = 6  # frames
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


def _as_mp4(frames: list[Image.Image], config: RenderConfig) -> bytes:
    """H.264, which needs even sides."""
    try:
        from imageio_ffmpeg import get_ffmpeg_exe  # its own writer forks, which JAX forbids
    except ImportError:
        raise InputError("an .mp4 needs an extra. Install evogym-search[mp4].") from None
    width, height = (side + side % 2 for side in frames[0].size)
    pixels = bytearray()
    for frame in frames:  # joining them would hold each twice
        pixels += frame.resize((width, height)).tobytes()
    options = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {1000 / frame_ms(config)} -i -"
        " -c:v libx264 -pix_fmt yuv420p -crf 18 -movflags +faststart"
    )
    with TemporaryDirectory() as folder:
        video = Path(folder, "video.mp4")
        subprocess.run([get_ffmpeg_exe(), *options.split(), video], input=pixels, check=True)
        return video.read_bytes()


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
        path: ends in .gif, .webp or .mp4; in .svg or .pdf for a filmstrip; or in .png for a still
            of the last step, or with `config.filmstrip` for a filmstrip.
        config: the defaults if None.
    """
    config, path = config or RenderConfig(), Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot tell a format from {path}. End it in {', '.join(SUFFIXES)}.")
    shape = moving_point_count(render_info), 2
    positions = as_shaped(positions, "positions", ("T", *shape), shape)
    positions = positions if positions.ndim == 3 else positions[None]

    if config.filmstrip and suffix in _ANIMATED:
        raise InputError(f"a filmstrip cannot be a {suffix}. End its name in .png, .svg or .pdf.")
    if config.filmstrip or suffix in (".svg", ".pdf"):
        from evogym_physics.render.filmstrip import filmstrip  # matplotlib is slow to import

        count = config.filmstrip or _USUAL_FILMSTRIP
        return _write(filmstrip(positions, count, render_info, config, suffix[1:]), path)
    steps = [len(positions) - 1] if suffix == ".png" else shown_steps(len(positions), config)
    frames = render_steps(steps, positions, render_info, config)
    if suffix == ".gif":
        return save_gif(frames, path, config)
    if suffix == ".mp4":
        return _write(_as_mp4(frames, config), path)
    if suffix == ".png":
        return _write(_encoded(frames[0], "PNG", optimize=config.optimize), path)
    # For lossless WebP, quality and method set the effort spent on compression.
    effort = {"quality": 80, "method": 4} if config.optimize else {"quality": 25, "method": 1}
    options = _looping(frames[1:], config, 1) | effort
    return _write(_encoded(frames[0], "WEBP", lossless=True, **options), path)
