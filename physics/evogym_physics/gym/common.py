"""What the single and the vector environment share: spaces, limits, checks and the screen."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from PIL import Image

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.errors import InputError
from evogym_physics.render.config import RenderConfig
from evogym_physics.render.frames import render_frame
from evogym_physics.render.window import Window
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.observations import OBSERVATION_BOUND
from evogym_physics.tasks.staging import NO_LIMIT

SHORTEST_EPISODE = 10  # steps; fewer, cut short by a reset, say nothing about the actions
IMAGE_MODES = ("rgb_array", "img")
WINDOW_MODES = ("human", "screen")
METADATA = {"render_modes": list(IMAGE_MODES), "render_fps": 50}


class NotResetError(InputError, ResetNeeded):
    def __init__(self, message: str = "no episode has begun. Call reset() first.") -> None:
        super().__init__(message)


def observation_box(size: int) -> Box:
    return Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (size,), np.float64)


def action_box(size: int, offset: float) -> Box:
    return Box(LOWEST_ACTION - offset, HIGHEST_ACTION - offset, (size,), np.float64)


def step_limit(task: Task, max_episode_steps: int | None) -> int:
    if max_episode_steps is None:
        return task.max_steps
    if max_episode_steps == -1:
        return NO_LIMIT
    if not isinstance(max_episode_steps, Integral) or max_episode_steps < 1:
        raise InputError(
            f"max_episode_steps is {max_episode_steps!r}. Give 1 or more, or -1 for no limit."
        )
    return min(max_episode_steps, NO_LIMIT)


def checked_action(action: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        values = np.asarray(action, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the action is {action!r}. Give numbers, of shape {shape}.") from None
    if values.shape == shape:
        return values
    if len(shape) == 1 and values.ndim and values.size == shape[0]:  # EvoGym flattens it
        return values.ravel()
    raise InputError(f"the action has shape {values.shape}. Give the action space's, {shape}.")


def _render_config(options: Mapping[str, Any] | RenderConfig | None) -> RenderConfig:
    if isinstance(options, RenderConfig):
        return options
    config = RenderConfig()
    for name, value in (options or {}).items():
        if name in ("hide_grid", "hide_edges"):
            setattr(config, name.replace("hide", "show"), not value)
        elif name not in ("verbose", "hide_background", "hide_voxels"):  # EvoGym's; no effect here
            setattr(config, name, value)
    return config


class Drawable(Protocol):
    def positions(self) -> np.ndarray: ...

    def render_info(self, member: int) -> RenderInfo: ...


class Screen:
    """Draws a simulation's members, each under a camera of its own."""

    def __init__(self, mode: str | None, options: Mapping[str, Any] | RenderConfig | None) -> None:
        if mode not in (None, *IMAGE_MODES, *WINDOW_MODES):
            raise InputError(f'render_mode is {mode!r}. Use "rgb_array", "human" or None.')
        self._window = None
        if mode in WINDOW_MODES:
            try:
                self._window = Window("evogym_physics")
            except InputError as error:
                warnings.warn(f"render_mode={mode!r} shows nothing: {error}", stacklevel=4)
        self.gives_images = mode in IMAGE_MODES
        self._config = _render_config(options)
        self._cameras: dict[int, np.ndarray] = {}

    def restart(self, member: int) -> None:
        self._cameras.pop(member, None)

    def show(self, simulation: Drawable) -> None:
        """The first member, if there is a window."""
        if self._window:
            self._window.show(Image.fromarray(self.images(simulation)[0]))

    def close(self) -> None:
        if self._window:
            self._window.close()

    def images(self, simulation: Drawable) -> tuple[np.ndarray, ...]:
        images = []
        for member, positions in enumerate(simulation.positions()):
            info, camera = simulation.render_info(member), self._cameras.get(member)
            image, self._cameras[member] = render_frame(positions, info, self._config, None, camera)
            images.append(np.array(image))
        return tuple(images)
