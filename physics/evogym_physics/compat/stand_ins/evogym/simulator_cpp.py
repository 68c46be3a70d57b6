"""What EvoGym has in C++: the simulator, a viewer and its cameras. Lengths are in world units."""

import warnings
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import evogym_physics as ep
from evogym_physics.errors import InputError
from evogym_physics.host.simulator import Simulator, driven_cells
from evogym_physics.render import colors
from evogym_physics.render.camera import Shot
from evogym_physics.render.drawing import draw
from evogym_physics.render.window import Window
from evogym_physics.world.links import first_cell_of_each_piece

from ._exports import exports

_BACKGROUND = (*colors.SKY_BANDS, *colors.FLOOR_BANDS)


def _check_that_it_moves_as_in_evogym(obj: ep.WorldObject) -> None:
    structure, links = obj.get_structure(), obj.get_connections()
    first, second = links
    rightward, downward = np.zeros((2, *structure.shape), bool)
    is_stacked = second - first == structure.shape[1]
    rightward.flat[first[~is_stacked]] = downward.flat[first[is_stacked]] = True
    is_slit = ~rightward[:-1, :-1] & rightward[1:, :-1] & downward[:-1, :-1] & downward[:-1, 1:]
    for row, column in np.argwhere(is_slit).tolist():
        raise InputError(
            f"in object {obj.name!r}, of the links round four cells only the upper one is cut, to"
            f" the right of row {row}, column {column}. EvoGym splits that corner in a way that"
            " we do not. Link the two cells, or use evogym_physics.make, which keeps it whole."
        )
    if not ep.has_actuator(structure) and len(first_cell_of_each_piece(structure, links)) > 1:
        warnings.warn(
            f"object {obj.name!r} is in several pieces. EvoGym leaves such an object out of the"
            " simulation; here it takes part. Make each piece an object, and the two agree.",
            stacklevel=2,
        )
    around = np.pad(structure == ep.FIXED, 1)
    is_near_fixed = sliding_window_view(around, (3, 3)).any(axis=(2, 3))
    if (is_near_fixed & (structure == ep.RIGID)).any():
        warnings.warn(
            f"object {obj.name!r} has a rigid voxel beside a fixed one. If it is strained by 3%,"
            " EvoGym drags the fixed corners along; here they hold.",
            stacklevel=2,
        )


class Sim:
    """Objects are read in first. The first call that needs their points builds the world."""

    def __init__(self) -> None:
        self._objects: dict[str, ep.WorldObject] = {}

    @cached_property
    def _simulator(self) -> Simulator:
        if not self._objects:
            raise InputError("the world is empty. Add an object to it before simulating it.")
        return Simulator(list(self._objects.values()))

    def init(self, width: int, height: int) -> None:
        """A world's size bounds nothing, so there is nothing to do."""

    @staticmethod
    def get_version() -> None:
        print("evogym_physics, standing in for EvoGym 2.0.0")

    def read_object_from_array(
        self, structure: np.ndarray, connections: np.ndarray, name: str, x: float, y: float
    ) -> bool:
        if ep.has_actuator(structure):
            raise InputError(f"object {name!r} has an actuator. Use read_robot_from_array.")
        return self._read(structure, connections, name, x, y)

    def read_robot_from_array(
        self, structure: np.ndarray, connections: np.ndarray, name: str, x: float, y: float
    ) -> bool:
        ep.check_body(structure, connections, source=f"the robot {name!r}")
        return self._read(structure, connections, name, x, y)

    def read_object_from_file(self, *arguments: object) -> bool:
        raise InputError("the simulator reads no files itself. Use EvoWorld.from_json and EvoSim.")

    read_robot_from_file = read_object_from_file

    def _read(
        self, structure: np.ndarray, connections: np.ndarray, name: str, x: float, y: float
    ) -> bool:
        if "_simulator" in vars(self):
            raise InputError(
                f"object {name!r} comes after the simulation has begun. Add it to the EvoWorld,"
                " and make a new EvoSim."
            )
        obj = ep.WorldObject(name, structure, connections)
        obj.set_pos(x, y)  # type: ignore[arg-type]
        _check_that_it_moves_as_in_evogym(obj)
        self._objects[name] = obj
        return True

    def step(self) -> bool:
        """One control step. True if a robot was unstable, and the clock then stays."""
        return self._simulator.step() > 0

    def set_action(self, robot_name: str, action: np.ndarray) -> None:
        """`action` is (k, 2): a cell's flat index in the body, and its target length."""
        action_of = {cell: at for at, cell in enumerate(driven_cells(self._body(robot_name)))}
        actions = self._actions(robot_name)
        for cell, length in np.reshape(action, (-1, 2)).tolist():
            if cell not in action_of:
                raise InputError(f"cell {cell} is no actuator. Choose from {list(action_of)}.")
            actions[action_of[cell]] = length

    def _actions(self, robot_name: str) -> np.ndarray:
        """Its part of the simulator's, to write to."""
        simulator = self._simulator
        if robot_name not in simulator.action_slices:
            robots = list(simulator.action_slices)
            raise InputError(f"there is no robot named {robot_name!r}. Choose from {robots}.")
        return simulator.stepper.actions[simulator.action_slices[robot_name]]

    def _body(self, robot_name: str) -> np.ndarray:
        self._actions(robot_name)
        return self._objects[robot_name].get_structure()

    def get_indices_of_actuators(self, robot_name: str) -> np.ndarray:
        """(1, k)."""
        return driven_cells(self._body(robot_name))[None]

    def revert(self, time: int) -> None:
        self._simulator.revert(time)

    def get_time(self) -> int:
        return self._simulator.time

    def translate_object(self, x: float, y: float, object_name: str) -> None:
        if not all(isinstance(each, Real) and np.isfinite(float(each)) for each in (x, y)):
            raise InputError(f"the shift is {(x, y)!r}. Give two numbers, and then the name.")
        self._simulator.translate(object_name, (x, y))

    def _motion(self, time: int, *names: str) -> np.ndarray:
        """(3, 2, n), a new array, laid out in memory as EvoGym's are."""
        self._simulator.check_time(time)
        parts = [self._simulator.motion(time, name) for name in names or self._simulator.names]
        return np.concatenate(parts, axis=1).swapaxes(1, 2)

    def pos_at_time(self, time: int) -> np.ndarray:
        return self._motion(time)[0]

    def vel_at_time(self, time: int) -> np.ndarray:
        return self._motion(time)[1]

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._motion(time, object_name)[0]

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._motion(time, object_name)[1]

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        return self._simulator.at(time, object_name).angle


class Camera:
    """Its pictures go to `get_image` if `is_for_images`, and else to the viewer's window."""

    def __init__(self, is_for_images: bool) -> None:
        self._is_for_images = is_for_images
        self._centre, self._size, self._resolution = (0.0, 0.0), (1.0, 1.0), (100, 100)
        self._image: Image.Image | None = None

    def set_pos(self, x: float, y: float) -> None:
        self._centre = x, y

    def set_size(self, x: float, y: float) -> None:
        if not (0 < x < np.inf and 0 < y < np.inf):
            raise InputError(f"the size of the view is {(x, y)}. Give two positive numbers.")
        self._size = x, y

    def set_resolution(self, x: float, y: float) -> None:
        ep.RenderConfig(width=int(x), height=int(y))  # which checks them
        self._resolution = int(x), int(y)

    def get_resolution_width(self) -> int:
        return self._resolution[0]

    def get_resolution_height(self) -> int:
        return self._resolution[1]

    def get_image(self) -> memoryview:
        """The last picture's RGB bytes, the lowest row first."""
        if self._image is None:
            raise InputError("this camera has no picture yet. Call Viewer.render(camera) first.")
        return memoryview(self._image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes())


class Viewer:
    """Draws a Sim as a Camera sees it, in our colours."""

    def __init__(self, sim: Sim) -> None:
        self._sim = sim
        self._window: Window | None = None

    @staticmethod
    def init() -> None:
        """There is no OpenGL to start."""

    def render(
        self,
        camera: Camera,
        hide_background: bool = False,
        hide_grid: bool = False,
        hide_edges: bool = False,
        hide_boxels: bool = False,
        dont_clear: bool = False,
    ) -> None:
        if dont_clear:
            raise InputError("pictures are not drawn over each other. Blend them with Pillow.")
        simulator = self._sim._simulator
        info = simulator.render_info()
        points = np.concatenate([simulator.drawn_positions, info.static_point_positions])
        fills = colors.cell_colors(points, info, colors.length_ratios(points, info, None))
        if hide_boxels:
            fills[:] = colors.SKY_BANDS[0]
            info = info._replace(cell_mask=info.cell_mask & (not hide_edges))
        # Drawn with square pixels, and then stretched to the resolution.
        scale = min(np.divide(camera._resolution, camera._size))
        width, height = (max(round(side * scale), 1) for side in camera._size)
        shown = {"show_grid": not hide_grid, "show_minor_grid": True, "show_edges": not hide_edges}
        config = ep.RenderConfig(width=width, height=height, **shown)  # type: ignore[arg-type]
        image = draw(points, info, fills, Shot(np.array(camera._centre), camera._size[0]), config)
        if hide_background:
            pixels = np.array(image)
            for color in _BACKGROUND:
                pixels[(pixels == color).all(axis=-1)] = 255
            image = Image.fromarray(pixels)
        camera._image = image.resize(camera._resolution)
        if not camera._is_for_images:
            self.show_debug_window()
            assert self._window
            self._window.show(camera._image)

    def show_debug_window(self) -> None:
        self._window = self._window or Window("EvoGym on evogym_physics")

    def hide_debug_window(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    close = hide_debug_window

    def get_debug_window_pos(self) -> list[int]:
        """In pixels on the screen, or (0, 0) without a window."""
        return self._window.position() if self._window else [0, 0]


__all__ = exports(globals())
