"""A recorded episode, or a stack of them. Time is counted in control steps, like `view.step`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from jaxtyping import Float, Int

from evogym_physics.build.instance import BuiltWorld
from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP
from evogym_physics.errors import InputError
from evogym_physics.states.archive import REMEDY, read_archive, write_archive
from evogym_physics.states.interpolation import interpolate
from evogym_physics.states.measure import body_of, object_states, robot_state
from evogym_physics.states.schema import Field, Schema, checked_arrays
from evogym_physics.states.types import (
    OBJECT_SCHEMA,
    ROBOT_SCHEMA,
    AnyArray,
    ObjectState,
    RobotState,
    Snapshot,
)
from evogym_physics.tasks.episode import Status
from evogym_physics.types import SimState
from evogym_physics.world.reading import FilePath

_FILE_SCHEMA: Schema = {
    "steps": Field(int),
    "status": Field(int),
    "step_seconds": Field(float),
    "body": Field(int, ("H", "W")),
    "points": Field(float, ("frames", "P", 2)),
    "actions": Field(float, ("T", "A")),
    "rewards": Field(float, ("T",)),
    **{f"robot.{name}": Field(f.kind, ("frames", *f.axes)) for name, f in ROBOT_SCHEMA.items()},
    **{
        f"objects.{name}": Field(f.kind, ("frames", "K", *f.axes))
        for name, f in OBJECT_SCHEMA.items()
    },
}


class Trajectory(NamedTuple):
    """Frame t is the state after t control steps. In a stack every field has a leading axis N."""

    robot: RobotState  # its batch axes are (frames,), of which there are T + 1
    objects: ObjectState
    points: Float[AnyArray, "*N frames P 2"]  # a SimState's positions, which can be drawn
    actions: Float[AnyArray, "*N T A"]  # as they were given
    rewards: Float[AnyArray, "*N T"]
    steps: Int[AnyArray, "*N"]  # where the episode ended; later frames are padding
    status: Int[AnyArray, "*N"]  # a Status: RUNNING if the recording stopped first
    step_seconds: Float[AnyArray, "*N"]  # the length of a control step
    body: Int[AnyArray, "*N H W"]  # voxel codes

    def at(self, step: ArrayLike, which: ArrayLike | None = None) -> Snapshot:
        """The state at any steps, whole or not, held before the start and after the end.

        Values are interpolated linearly and angles the short way round. Flags come from the nearer
        frame. It works under jit, vmap and grad.

        Args:
            step: of any shape, which leads every field of the result.
            which: in a stack, the trajectory for each step; the two broadcast. By default every
                trajectory is read at every step, which gives the shape (N, *step.shape).
        """
        step, stack = jnp.asarray(step, float), np.shape(self.steps)
        indices: tuple[Any, ...]
        if which is None:
            indices = np.indices(stack + (1,) * step.ndim, sparse=True)[: len(stack)]
        else:
            indices = (_checked_choice(which, stack, step.shape),)
        frames = Snapshot(self.robot, self.objects, self.points)
        return interpolate(frames, self.steps, indices, step)

    @classmethod
    def from_states(
        cls,
        world: BuiltWorld,
        sim_states: SimState,
        steps: ArrayLike | None = None,
        *,
        physics_substeps: int = PHYSICS_UPDATES_PER_STEP,
    ) -> "Trajectory":
        """From a loop of your own, so with no actions or rewards. It works under jit and vmap.

        Args:
            world: the world that was stepped.
            sim_states: T + 1 states on a leading axis, starting with the one before any step.
            steps: where the episode ended, if before the last of them.
            physics_substeps: from one state to the next.
        """
        robot, points = robot_state(world, sim_states), sim_states.positions
        if points.ndim != 3 or len(points) == 0 or body_of(world).ndim != 2:
            raise InputError(
                f"the states' positions have shape {points.shape}. Give one world's, as"
                " (frames, points, 2), and vmap for several episodes."
            )
        last = len(points) - 1
        return cls(
            robot=robot,
            objects=object_states(world, sim_states),
            points=points,
            actions=jnp.zeros((last, 0), points.dtype),
            rewards=jnp.zeros(last, points.dtype),
            steps=jnp.clip(jnp.asarray(last if steps is None else steps, jnp.int32), 0, last),
            status=jnp.int32(Status.RUNNING),
            step_seconds=jnp.asarray(physics_substeps * world.constants.dt, points.dtype),
            body=body_of(world),
        )

    @classmethod
    def stack(cls, trajectories: Iterable["Trajectory"]) -> "Trajectory":
        """Episodes of any lengths, tasks and bodies on one grid, padded with zeros. On the host."""
        episodes = list(trajectories)
        grids = sorted({episode.body.shape for episode in episodes})
        if not episodes or any(len(grid) != 2 for grid in grids):
            raise InputError("a stack is made of single trajectories. Give one or more of those.")
        if len(grids) > 1:
            raise InputError(
                f"the trajectories' bodies have the shapes {grids}. Pad the bodies with empty"
                " cells to one shape before recording them."
            )
        return jax.tree.map(_stack_padded, *episodes)

    def save(self, path: FilePath) -> None:
        """Writes a versioned .npz under exactly that name, atomically."""
        arrays = self._asdict()
        for part in ("robot", "objects"):
            arrays |= {f"{part}.{name}": a for name, a in arrays.pop(part)._asdict().items()}
        write_archive(path, _checked(arrays, "the trajectory", "Record it again."))

    @classmethod
    def load(cls, path: FilePath) -> "Trajectory":
        """Reads a saved trajectory or stack into NumPy arrays. Nothing is ever unpickled."""
        arrays = _checked(read_archive(path), str(path), REMEDY)
        robot = RobotState(*(arrays.pop(f"robot.{name}") for name in RobotState._fields))
        objects = ObjectState(*(arrays.pop(f"objects.{name}") for name in ObjectState._fields))
        return cls(robot, objects, **arrays)


def _checked(values: dict[str, Any], source: str, remedy: str) -> dict[str, np.ndarray]:
    arrays = checked_arrays(values, _FILE_SCHEMA, source, remedy)
    steps, frames, rewards = arrays["steps"], arrays["points"].shape[-3], arrays["rewards"]
    if np.any((steps < 0) | (steps >= frames)) or rewards.shape[-1] != frames - 1:
        raise InputError(
            f"{source} has {frames} frames, which does not fit {steps.tolist()} steps and"
            f" {rewards.shape[-1]} rewards. {remedy}"
        )
    return arrays


def _stack_padded(*fields: AnyArray) -> np.ndarray:
    shapes = np.array([np.shape(field) for field in fields], int)
    stacked = np.zeros((len(fields), *shapes.max(axis=0)), np.result_type(*fields))
    for index, (field, shape) in enumerate(zip(fields, shapes, strict=True)):
        stacked[index, ...][tuple(slice(size) for size in shape)] = field
    return stacked


def _checked_choice(which: Any, stack: tuple[int, ...], times: tuple[int, ...]) -> AnyArray:
    if len(stack) != 1:
        raise InputError("`which` chooses from a stack. Leave it out, or use Trajectory.stack.")
    is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(which))
    which = jnp.asarray(which) if is_traced else np.asarray(which)
    if which.dtype.kind not in "iu" or (
        not is_traced and np.any((which < -stack[0]) | (which >= stack[0]))
    ):
        raise InputError(f"`which` is {which}. Give whole numbers from 0 to {stack[0] - 1}.")
    try:
        np.broadcast_shapes(which.shape, times)
    except ValueError:
        raise InputError(
            f"`which` has shape {which.shape} and `step` has {times}. Give shapes that broadcast."
        ) from None
    return which
