"""A world with any number of robots, stepped from Python, that remembers every step."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from evogym_physics.build.lattice import on_lattice
from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.mesh import Mesh, join_meshes
from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.build.scenery import scenery_of
from evogym_physics.build.template import ROBOT_ID, ObjectTemplate, WorldTemplate, compile_object
from evogym_physics.constants import PhysicsConstants, evogym_physics_constants
from evogym_physics.engine.direct import DirectStepper, Outcome
from evogym_physics.errors import InputError
from evogym_physics.host import measures
from evogym_physics.tasks.actions import driven_axes
from evogym_physics.world.bodies import check_body, has_actuator
from evogym_physics.world.links import get_full_connectivity
from evogym_physics.world.objects import Cell, WorldObject


class Points:
    """One object at one moment: an ObjectView, in NumPy. Its arrays are not to be written to."""

    _angle: float | None = None
    _area: float | None = None

    def __init__(self, motion: np.ndarray, initial_spokes: tuple[np.ndarray, ...] = ()) -> None:
        """`motion` is (2 or more, n, 2): positions, then velocities."""
        means = np.add.reduceat(motion, _FROM_THE_FIRST, 1)
        means /= motion.shape[1]
        self.positions = motion[0]
        self.centre, self.velocity = means[0, 0], means[1, 0]
        self.x, self.y = self.centre.tolist()
        self._initial = initial_spokes

    @property
    def offsets(self) -> np.ndarray:
        """(2n,): all x, then all y."""
        return (self.positions - self.centre).ravel("F")

    @property
    def angle(self) -> float:
        if self._angle is None:
            self._angle = measures.orientation(self.positions, self._initial)
        return self._angle

    @property
    def size(self) -> np.ndarray:
        return np.ptp(self.positions, axis=0)

    @property
    def area(self) -> float:
        if self._area is None:
            self._area = measures.polygon_area(measures.convex_hull(self.positions))
        return self._area


_FROM_THE_FIRST = np.zeros(1, np.intp)  # `reduceat` is the quickest sum of few numbers


@lru_cache(maxsize=256)
def _compiled(name: str, shape: Cell, codes: bytes, links: bytes, pos: Cell, number: int) -> Any:
    structure = np.frombuffer(codes, np.int32).reshape(shape)
    obj = WorldObject(name, structure, np.frombuffer(links, np.int64).reshape(2, -1))
    obj.set_pos(*pos)
    return compile_object(obj, number, allow_slopes=False)


def _terrain_template(obj: WorldObject, number: int) -> ObjectTemplate:
    structure, links = obj.get_structure(), obj.get_connections().astype(np.int64)
    return _compiled(
        obj.name, structure.shape, structure.tobytes(), links.tobytes(), obj.pos, number
    )


def _robot_mesh(obj: WorldObject, number: int) -> tuple[Mesh, np.ndarray]:
    """Also its points in EvoGym's order."""
    body, links = obj.get_structure(), obj.get_connections()
    check_body(body, links, source=f"the robot {obj.name!r}")
    mesh = linked_mesh(body, links, *obj.pos, number)
    if links.size == get_full_connectivity(body).size:
        return on_lattice(mesh, body, *obj.pos)
    return mesh, np.arange(len(mesh.positions))


class Simulator:
    """An object with an actuator is a robot. Lengths are in world units.

    Args:
        objects: with different names.
        constants: EvoGym's by default.
        movable: names of objects that `translate` may move although all their cells are FIXED.

    Attributes:
        names: in EvoGym's order: the robots, then the rest, each sorted.
        action_slices: each robot's part of `stepper.actions`.
        time: the steps so far that were not dropped.
    """

    def __init__(
        self,
        objects: Collection[WorldObject],
        constants: PhysicsConstants | None = None,
        movable: Collection[str] = (),
    ) -> None:
        self._arguments = objects, constants, movable
        ordered = sorted(objects, key=lambda obj: (not has_actuator(obj.grid), obj.name))
        robots = [obj for obj in ordered if has_actuator(obj.grid)]
        self.names = [obj.name for obj in ordered]
        built = [_robot_mesh(obj, number) for number, obj in enumerate(robots)]
        others = []
        for number, obj in enumerate(ordered[len(robots) :], max(len(robots), ROBOT_ID + 1)):
            other = _terrain_template(obj, number)
            # The kernel needs something that moves.
            is_dynamic = other.is_dynamic or obj.name in movable or not built
            others.append(other._replace(is_dynamic=is_dynamic))
            if is_dynamic:
                built.append((other.mesh, np.arange(other.point_count)))
        width, height = np.max([np.add(obj.pos, obj.grid_size) for obj in ordered], axis=0)
        self._template = WorldTemplate(int(height), int(width), None, tuple(others), None, 1.0)
        self._robot_meshes = [mesh for mesh, _ in built[: len(robots)]]
        self.stepper = DirectStepper(
            join_meshes([mesh for mesh, _ in built], np),
            len(robots),
            scenery_of(self._template).terrain,
            evogym_physics_constants() if constants is None else constants,
        )

        moving = self.names[: len(robots)] + [obj.name for obj in others if obj.is_dynamic]
        starts = np.cumsum([0] + [len(mesh.positions) for mesh, _ in built[:-1]])
        self._order = np.concatenate([at + each[1] for at, each in zip(starts, built, strict=True)])
        self._slices = _slices(moving, [len(points) for _, points in built])
        self.action_slices = _slices(
            self.names[: len(robots)], [driven_cells(obj.get_structure()).size for obj in robots]
        )
        self._static = {
            obj.name: np.multiply.outer([1, 0, 0], obj.mesh.positions)
            for obj in others
            if not obj.is_dynamic
        }
        self._moments = [self.stepper.motion.take(self._order, 1)]
        self._initial_spokes = {
            name: measures.spokes(self.motion(0, name)[0]) for name in self.names
        }
        self._now: dict[str, Points] = {}
        self._shifts: dict[str, np.ndarray] = {}  # by `translate`, since the last step
        self.time = 0

    def step(self) -> Outcome:
        """As in EvoGym, the physics goes on from a step that is dropped, but the clock stays."""
        if self._shifts:
            jump = np.zeros_like(self.stepper.motion[0])
            for name, shift in self._shifts.items():
                jump[self._order[self._slices[name]]] = shift
            outcome, self._shifts = self.stepper.step_after_jump(jump), {}
        else:
            outcome = self.stepper.step()
        if not outcome:
            self._moments.append(self.stepper.motion.take(self._order, 1))
            self._now = {}
            self.time += 1
        return outcome

    def revert(self, time: int) -> None:
        """Back to an earlier step, forgetting the later ones. The actions stay as they are."""
        self.check_time(time)
        del self._moments[time + 1 :]
        self.stepper.motion[:, self._order] = self._moments[time]
        self.time, self._now, self._shifts = int(time), {}, {}

    def translate(self, name: str, shift: Sequence[float]) -> None:
        """Moves an object, in the present step's record too."""
        self.motion(self.time, name)
        shifts = self._shifts
        if name in self._static:
            objects, constants, movable = self._arguments
            wider = Simulator(objects, constants, [*movable, name])
            wider._moments = [
                np.concatenate([self.motion(time, each) for each in wider._slices], axis=1)
                for time in range(self.time + 1)
            ]
            wider.stepper.actions[:] = self.stepper.actions
            vars(self).update(vars(wider), time=self.time)
        self._moments[-1] = self._moments[-1].copy()
        self._moments[-1][0, self._slices[name]] += shift
        self.revert(self.time)
        self._initial_spokes[name] = measures.spokes(self.motion(0, name)[0])
        self._shifts = shifts | {name: np.add(shifts.get(name, 0), shift)}

    def check_time(self, time: int) -> None:
        if not isinstance(time, int | np.integer) or not 0 <= time <= self.time:
            raise InputError(f"time is {time!r}. Give a whole number from 0 to {self.time}.")

    def motion(self, time: int, name: str) -> np.ndarray:
        """(3, n, 2): an object's part of `stepper.motion` at that time, in EvoGym's order."""
        if name in self._slices:
            return self._moments[time][:, self._slices[name]]
        if name in self._static:
            return self._static[name]
        raise InputError(f"there is no object named {name!r}. Choose from {self.names}.")

    def at(self, time: int, name: str) -> Points:
        if time == self.time:
            return self.now(name)
        self.check_time(time)
        return Points(self.motion(time, name), self._initial_spokes[name])

    def now(self, name: str) -> Points:
        points = self._now.get(name)
        if points is None:
            points = self._now[name] = Points(self.motion(-1, name), self._initial_spokes[name])
        return points

    def positions_of(self, names: Collection[str], time: int = -1) -> np.ndarray:
        """(n, 2), by default now."""
        if len(names) == 1:
            return self.motion(time, *names)[0]
        return np.concatenate([self.motion(time, name)[0] for name in names])

    @property
    def drawn_positions(self) -> np.ndarray:
        """(P, 2): the moving points now, as `render_info` numbers them."""
        positions = self.stepper.motion[0].copy()
        positions[self._order] = self._moments[-1][0]
        return positions

    def render_info(self, item: str | None = None) -> RenderInfo:
        robots, points = None, 0
        if self._robot_meshes:
            robots = join_meshes(self._robot_meshes, np)
            robots = robots._replace(cell_objects=np.full_like(robots.cell_objects, ROBOT_ID))
            points = self._slices[self.names[len(self._robot_meshes) - 1]].stop
        return render_info(self._template, robots, self._order[:points], item)


def driven_cells(body: np.ndarray) -> np.ndarray:
    """For each action, the flat index of the cell that it drives."""
    return (np.flatnonzero(driven_axes(body)) // 2).astype(np.int32)


def _slices(names: Sequence[str], sizes: Sequence[int]) -> dict[str, slice]:
    ends = np.cumsum([0, *sizes]).tolist()
    return {name: slice(ends[index], ends[index + 1]) for index, name in enumerate(names)}
