"""How pictures look, and which steps of an episode they show."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np

from evogym_physics.constants import DT, PHYSICS_UPDATES_PER_STEP
from evogym_physics.errors import InputError

CAMERA_MODES = ("fit_robot", "follow", "fixed", "fit_world")
LARGEST_SIDE = 4096  # pixels
MOST_PIXELS = 300_000_000  # of all the frames, which are held at once, at about 6 bytes a pixel
SHORTEST_FRAME_MS = 20  # browsers slow a GIF with shorter frames down to 100 ms


@dataclass
class RenderConfig:
    """An impossible value raises InputError, on construction and on assignment."""

    enabled: bool = False  # a switch for the caller's own loop; no function here reads it
    width: int = 600  # pixels
    height: int = 300
    fps: int = 50  # above 50 counts as 50
    real_time: bool = True  # skip as many steps as keep up with the simulated clock
    frame_skip: int = 7  # steps from frame to frame, unless real_time
    show_grid: bool = False
    show_edges: bool = True
    dynamic_actuator_colors: bool = True  # darker when short, lighter when long
    camera_padding: float = 0.3  # world units kept clear around what the camera fits
    viewport_width: float = 4.0  # world units
    camera_mode: str = "fit_robot"  # one of CAMERA_MODES
    camera_smoothing: float = 0.18  # share of the way to its target that the camera goes a frame
    supersample: int = 2  # draw this many times larger, then shrink, for smooth edges
    grid_major_every: int = 5  # cells
    show_minor_grid: bool = False  # with show_grid, a fainter line at every cell
    edge_width_px: int = 2  # of outlines; lines between cells are half as wide
    output_dir: str = "renders"  # for the top-k functions
    target_frames: int | None = None  # skip more steps, to have at most this many frames
    sim_time_per_step: float | None = None  # seconds; None is the standard 0.003
    max_colors: int = 256  # in a GIF's palette
    optimize: bool = False  # try harder for a small file
    dither: bool = True  # of colours missing from a GIF's palette; never of flat fills
    filmstrip: int | None = (
        None  # frames side by side; None is 6 in an SVG or PDF, a still in a PNG
    )

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _RULES:
            raise InputError(f"RenderConfig has no field {name!r}. Use one of {', '.join(_RULES)}.")
        is_allowed, wanted = _RULES[name]
        if not is_allowed(value):
            raise InputError(f"the render setting {name} is {value!r}. Give {wanted}.")
        super().__setattr__(name, value)

    def __post_init__(self) -> None:
        check_room(1, self)

    @property
    def most_frames(self) -> int:
        """That fit in memory, beside the larger canvas on which each is drawn."""
        return MOST_PIXELS // (self.width * self.height) - self.supersample**2


def check_room(frames: int, config: RenderConfig) -> None:
    if frames > (most := config.most_frames):
        other = f"target_frames={most}" if most > 0 else "a lower supersample"
        raise InputError(
            f"at width={config.width} height={config.height} supersample={config.supersample} there"
            f" is memory for {max(most, 0):,} frames, and this needs {frames:,}."
            f" Give a smaller size, or {other}."
        )


_Rule = tuple[Callable[[Any], bool], str]


def _within(value: Any, kind: type, low: float, high: float) -> bool:
    number: Any = value
    return isinstance(value, kind) and not isinstance(value, bool) and low <= number <= high


def _whole(low: int, high: float = math.inf) -> _Rule:
    span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    return lambda value: _within(value, Integral, low, high), f"a whole number {span}"


def _number(low: float, high: float) -> _Rule:
    return lambda value: _within(value, Real, low, high), f"a number from {low:g} to {high:g}"


def _optional(rule: _Rule) -> _Rule:
    return lambda value: value is None or rule[0](value), f"{rule[1]}, or None"


_FLAG: _Rule = lambda value: isinstance(value, bool | np.bool_), "True or False"
_RULES: dict[str, _Rule] = {
    "enabled": _FLAG,
    "width": _whole(1, LARGEST_SIDE),
    "height": _whole(1, LARGEST_SIDE),
    "fps": _number(1, 1000),
    "real_time": _FLAG,
    "frame_skip": _whole(1),
    "show_grid": _FLAG,
    "show_edges": _FLAG,
    "dynamic_actuator_colors": _FLAG,
    "camera_padding": _number(0, 1000),
    "viewport_width": _number(0.01, 1000),
    "camera_mode": (lambda value: value in CAMERA_MODES, f"one of {', '.join(CAMERA_MODES)}"),
    "camera_smoothing": _number(0, 1),
    "supersample": _whole(1, 8),
    "grid_major_every": _whole(1),
    "show_minor_grid": _FLAG,
    "edge_width_px": _whole(1, 100),
    "output_dir": (lambda value: isinstance(value, str | PathLike), "the path of a folder"),
    "target_frames": _optional(_whole(1)),
    "sim_time_per_step": _optional(_number(1e-9, 60)),
    "max_colors": _whole(2, 256),
    "optimize": _FLAG,
    "dither": _FLAG,
    "filmstrip": _optional(_whole(1, 64)),
}


def _step_ms(config: RenderConfig) -> float:
    return 1000 * (config.sim_time_per_step or DT * PHYSICS_UPDATES_PER_STEP)


def frame_ms(config: RenderConfig) -> float:
    """How long a frame lasts. In real time, never less than the one step that it shows."""
    return max(SHORTEST_FRAME_MS, 1000 / config.fps, _step_ms(config) if config.real_time else 0)


def shown_steps(step_count: int, config: RenderConfig) -> np.ndarray:
    """The steps that get a frame: evenly spaced from the first, but ending on the very last."""
    stride = round(frame_ms(config) / _step_ms(config)) if config.real_time else config.frame_skip
    if config.target_frames is not None:
        stride = max(stride, math.ceil(step_count / config.target_frames))
    steps = np.arange(0, step_count, stride)
    keeps_first = len(steps) == 1 and step_count > 1 and config.target_frames != 1
    return np.append(steps if keeps_first else steps[:-1], step_count - 1)
