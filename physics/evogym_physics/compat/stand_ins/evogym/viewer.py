"""Pictures of an EvoSim, from a camera that stands still or tracks objects."""

import math
import time
from numbers import Real
from typing import Any, List, Optional, Tuple

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError

from ._exports import exports
from .sim import EvoSim
from .simulator_cpp import Camera, Viewer
from .utils import Timer

WINDOW_MODES, IMAGE_MODES = ("screen", "human"), ("img", "rgb_array")
_LOCKS = "lock_x", "lock_y", "lock_width", "lock_height"
_EASING = 0.1  # the share of the way to its target that a tracking camera goes in a step


class EvoViewer:
    """Lengths are in voxels.

    Attributes:
        pos: the centre of the view.
        view_size: its width and height.
        resolution: the same in pixels.
    """

    def __init__(
        self,
        sim_to_view: EvoSim,
        target_rps: int | None = 50,
        pos: tuple[float, float] = (12, 4),
        view_size: tuple[float, float] = (40, 20),
        resolution: tuple[int, int] = (1200, 600),
    ) -> None:
        self._viewer = Viewer(sim_to_view)
        self.screen_camera, self.img_camera = Camera(False), Camera(True)
        self._settings: dict[str, Any] = {"padding": (5, 3), "scale": (0.2, 0.2)}
        self._settings |= dict.fromkeys(_LOCKS, False)
        self.track_objects()
        self.set_target_rps(target_rps)
        self.set_pos(pos)
        self.set_view_size(view_size)
        self.set_resolution(resolution)

    def set_pos(self, pos: tuple[float, float]) -> None:
        for camera in self.screen_camera, self.img_camera:
            camera.set_pos(*_two_numbers("pos", pos) * CELL_SIZE)
        self.pos = pos

    def set_view_size(self, view_size: tuple[float, float]) -> None:
        for camera in self.screen_camera, self.img_camera:
            camera.set_size(*_two_numbers("view_size", view_size) * CELL_SIZE)
        self.view_size = view_size

    def set_resolution(self, resolution: tuple[int, int]) -> None:
        for camera in self.screen_camera, self.img_camera:
            camera.set_resolution(*_two_numbers("resolution", resolution))
        self.resolution = resolution

    def set_target_rps(self, target_rps: int | None) -> None:
        """The most pictures a second that the window shows, or None for no limit."""
        self._timer = Timer(target_rps)

    def show_debug_window(self) -> None:
        self._viewer.show_debug_window()

    def hide_debug_window(self) -> None:
        self._viewer.hide_debug_window()

    def close(self) -> None:
        self._viewer.close()

    def track_objects(self, *objects: str) -> None:
        """The camera keeps these in view. With none, it stands still."""
        self._tracked = objects
        self._tracked_at: int | None = None

    def set_tracking_settings(self, **settings: Any) -> None:
        """Changes how tracked objects are framed.

        Args:
            settings: `padding` (x, y), in voxels around them; `scale` (x, y), a share to widen
                that by; `lock_x`, `lock_y`, `lock_width`, `lock_height`, a value to hold or False.
        """
        for name, value in settings.items():
            if name not in self._settings:
                raise InputError(f"there is no setting {name!r}. Use {', '.join(self._settings)}.")
            if name not in _LOCKS:
                _two_numbers(name, value)
            elif value is True or not isinstance(value, Real):
                raise InputError(f"{name} is {value!r}. Give the number to hold, or False.")
        self._settings |= settings

    def render(
        self,
        mode: str = "screen",
        verbose: bool = False,
        hide_background: bool = False,
        hide_grid: bool = False,
        hide_edges: bool = False,
        hide_voxels: bool = False,
    ) -> np.ndarray | None:
        """Draws in a window, or for "img" and "rgb_array" gives a (height, width, 3) image."""
        if mode not in (*WINDOW_MODES, *IMAGE_MODES):
            raise InputError(f'the render mode is {mode!r}. Use "human" or "rgb_array".')
        if self._tracked:
            self._track()
        camera = self.img_camera if mode in IMAGE_MODES else self.screen_camera
        while mode in WINDOW_MODES and not self._timer.should_step():
            time.sleep(0.001)
        self._timer.step(verbose)
        self._viewer.render(camera, hide_background, hide_grid, hide_edges, hide_voxels)
        return np.array(camera._image) if mode in IMAGE_MODES else None

    def _track(self) -> None:
        simulator, settings = self._viewer._sim._simulator, self._settings
        points = simulator.positions_of(self._tracked) / CELL_SIZE
        low = points.min(axis=0) - settings["padding"]
        high = points.max(axis=0) + settings["padding"]
        low -= (high - low) * settings["scale"] / 2
        high += (high - low) * settings["scale"] / 2  # of the widened box, as EvoGym frames it
        pixels = np.array(self.resolution)
        view = np.concatenate([(low + high) / 2, pixels * max((high - low) / pixels)])
        if self._tracked_at is not None and simulator.time >= self._tracked_at:
            lag = (1 - _EASING) ** (simulator.time - self._tracked_at)
            view += lag * (np.concatenate([self.pos, self.view_size]) - view)
        self._tracked_at = simulator.time
        x, y, width, height = (
            value if settings[lock] is False else settings[lock]
            for lock, value in zip(_LOCKS, view.tolist(), strict=True)
        )
        self.set_pos((x, y))
        self.set_view_size((width, height))


def _two_numbers(name: str, value: Any) -> np.ndarray:
    if np.shape(value) != (2,) or not all(isinstance(x, Real) and math.isfinite(x) for x in value):
        raise InputError(f"{name} is {value!r}. Give two numbers, (x, y).")
    return np.array(value, float)


__all__ = exports(globals())
