"""Seven tasks under jax-evogym's class names, with its state types.

A state's `prev_*` fields report the robot as it is in that state, which is "previous" to the next
step. They are for reading: rewards come from the task, which measures the positions itself. The
other fields are TaskState's.
"""

from typing import Any, ClassVar, NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.compat.base_env import EvoGymBaseEnv, make_task_episode_step
from evogym_physics.constants import PhysicsConstants
from evogym_physics.tasks.env import TaskState
from evogym_physics.types import SimState


class EnvState(NamedTuple):
    sim_state: SimState
    step_count: Array
    done: Array
    prev_com_x: Array
    status: Array
    finished: Array
    sink_depth: Array


class ShapeEnvState(NamedTuple):
    sim_state: SimState
    step_count: Array
    done: Array
    prev_span: Array
    status: Array
    finished: Array
    sink_depth: Array


class ClimberEnvState(NamedTuple):
    sim_state: SimState
    step_count: Array
    done: Array
    prev_com_y: Array
    status: Array
    finished: Array
    sink_depth: Array


class JumperEnvState(NamedTuple):
    sim_state: SimState
    step_count: Array
    done: Array
    prev_com_x: Array
    prev_com_y: Array
    status: Array
    finished: Array
    sink_depth: Array


class OrientedEnvState(NamedTuple):
    sim_state: SimState
    step_count: Array
    done: Array
    prev_com_x: Array
    initial_robot_positions: Array  # (R, 2)
    status: Array
    finished: Array
    sink_depth: Array


@jax.jit
def _centre_and_size(positions: Array, robot_points: Array) -> tuple[Array, ...]:
    points = positions[robot_points]
    return *points.mean(axis=0), *(points.max(axis=0) - points.min(axis=0))


class _NamedEnv(EvoGymBaseEnv):
    task_id: ClassVar[str]
    state_type: ClassVar[Any]
    span_is_height: ClassVar[bool] = False

    def __init__(
        self,
        body: ArrayLike,
        connections: ArrayLike | None = None,
        max_steps: int | None = None,
        include_deformation: bool = False,
        *,
        constants: PhysicsConstants | None = None,
        backend: str = "auto",
    ) -> None:
        super().__init__(
            self.task_id,
            body,
            connections=connections,
            max_steps=max_steps,
            include_deformation=include_deformation,
            constants=constants,
            backend=backend,
        )

    def _own_state(self, state: TaskState) -> Any:
        x, y, width, height = _centre_and_size(state.sim_state.positions, self.robot_point_indices)
        fields = state._asdict() | {
            "prev_com_x": x,
            "prev_com_y": y,
            "prev_span": height if self.span_is_height else width,
            "initial_robot_positions": self._initial_robot_positions,
        }
        return self.state_type(*(fields[name] for name in self.state_type._fields))

    def _task_state(self, state: Any) -> TaskState:
        # None of these tasks is random, keeps a memory or senses contact.
        untouched = np.zeros(state.sim_state.point_mask.shape, bool)
        fields = state._asdict() | {
            "world_index": np.int32(0),
            "memory": None,
            "touching": untouched,
        }
        return TaskState(*(fields[name] for name in TaskState._fields))


class WalkerV0(_NamedEnv):
    """Walk right on flat ground."""

    task_id = "Walker-v0"
    state_type = EnvState


class BridgeWalkerV0(_NamedEnv):
    """Walk right over a soft bridge."""

    task_id = "BridgeWalker-v0"
    state_type = OrientedEnvState


class UpStepperV0(_NamedEnv):
    """Walk up stairs without tipping over."""

    task_id = "UpStepper-v0"
    state_type = OrientedEnvState


class ClimberV0(_NamedEnv):
    """Climb between two walls."""

    task_id = "Climber-v0"
    state_type = ClimberEnvState


class JumperV0(_NamedEnv):
    """Jump high on the spot."""

    task_id = "Jumper-v0"
    state_type = JumperEnvState


class HeightMaximizerV0(_NamedEnv):
    """Grow tall."""

    task_id = "HeightMaximizer-v0"
    state_type = ShapeEnvState
    span_is_height = True


class WingspanMaximizerV0(_NamedEnv):
    """Grow wide."""

    task_id = "WingspanMazimizer-v0"  # so EvoGym spells it
    state_type = ShapeEnvState


# One scan body serves every task.
make_walker_episode_step = make_task_episode_step
make_bridge_walker_episode_step = make_task_episode_step
make_upstepper_episode_step = make_task_episode_step
make_climber_episode_step = make_task_episode_step
make_jumper_episode_step = make_task_episode_step
make_shape_episode_step = make_task_episode_step
