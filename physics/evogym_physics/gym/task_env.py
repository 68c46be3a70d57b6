"""One robot on one task, as a gymnasium Env."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import PhysicsConstants
from evogym_physics.gym import common
from evogym_physics.gym.simulation import CARRY_ON, SEED_COUNT, Simulation
from evogym_physics.render.config import RenderConfig
from evogym_physics.tasks.actions import action_slots
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Status
from evogym_physics.world.bodies import check_body


class TaskEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """EvoGym's spaces, rewards and endings. An ended episode is frozen, and pays 0, until reset.

    Args:
        task: an id from TASK_IDS, or a Task.
        body: (H, W) voxel codes, top row first.
        connections: (2, k) flat indices of linked cells; by default all side neighbours.
        render_mode: "rgb_array", or None.
        render_options: a RenderConfig, or a dict of its fields and of EvoGym's options.
        max_episode_steps: another time limit than the task's, or -1 for none.
        constants: EvoGym's by default.
        precision: of the physics: "auto", "float32" or "float64". Observations are float64.
        backend: "auto", "native" or "jax".

    Attributes:
        status: why the episode ended, or RUNNING; None before the first reset.
    """

    metadata = common.METADATA

    def __init__(
        self,
        task: str | Task,
        body: ArrayLike,
        connections: ArrayLike | None = None,
        render_mode: str | None = None,
        render_options: Mapping[str, Any] | RenderConfig | None = None,
        *,
        max_episode_steps: int | None = None,
        constants: PhysicsConstants | None = None,
        precision: str = "auto",
        backend: str = "auto",
    ) -> None:
        self.task = get_task(task)
        self.body = check_body(body, connections)
        self.max_episode_steps = common.step_limit(self.task, max_episode_steps)
        self.metadata = dict(self.metadata)  # gymnasium's vector environments write into it
        self.render_mode = render_mode
        self.status: Status | None = None
        self._slots = action_slots(self.body[None])
        self._actuated = np.flatnonzero(self._slots)
        self._screen = common.Screen(render_mode, render_options)
        self._simulation = Simulation(
            self.task,
            self.body[None],
            connections,
            self.max_episode_steps,
            constants,
            precision,
            backend,
        )
        self._observed = np.flatnonzero(self._simulation.observation_mask[0])
        self.observation_space = common.observation_box(len(self._observed))
        self.action_space = common.action_box(len(self._actuated))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._screen.restart(0)
        return self._advance(1.0, int(self.np_random.integers(SEED_COUNT)))[0], {}

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self.status is None:
            raise common.NotResetError
        return *self._advance(common.checked_action(action, self._actuated.shape), CARRY_ON), {}

    def _advance(self, action: ArrayLike, seed: int) -> tuple[np.ndarray, float, bool, bool]:
        cell_actions = np.ones(self._slots.shape)
        cell_actions[0, self._actuated] = action
        outcome = self._simulation.step(cell_actions, np.array([seed], np.int32))
        self.status = Status(outcome.statuses.item())
        return (
            outcome.observations[0].take(self._observed),
            outcome.rewards.item(),
            outcome.terminated.item(),
            outcome.truncated.item(),
        )

    def render(self) -> Any:
        """(height, width, 3) uint8, or None without a render mode."""
        if not self._screen.gives_images:
            return None
        if self.status is None:
            raise common.NotResetError
        return self._screen.images(self._simulation)[0]

    @property
    def positions(self) -> np.ndarray:
        """(P, 2), the moving points now. With `render_info`, what `save_animation` takes."""
        return self._simulation.positions()[0]

    @property
    def render_info(self) -> RenderInfo:
        return self._simulation.render_info(0)
