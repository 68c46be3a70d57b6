"""One robot on one task, as a gymnasium Env."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import PhysicsConstants
from evogym_physics.gym import common
from evogym_physics.gym.accessors import Accessors
from evogym_physics.gym.episodes import episodes_for
from evogym_physics.gym.simulation import SEED_COUNT
from evogym_physics.render.config import RenderConfig
from evogym_physics.tasks.actions import (
    check_action_offset,
    clips_low,
    driven_axes,
    warn_of_old_actions,
)
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Status
from evogym_physics.world.bodies import check_body


class TaskEnv(Accessors, gymnasium.Env[np.ndarray, np.ndarray]):
    """EvoGym's spaces, rewards and endings. An ended episode is frozen, and pays 0, until reset.

    Args:
        task: an id from TASK_IDS, or a Task.
        body: (H, W) voxel codes, top row first.
        connections: (2, k) flat indices of linked cells; by default all side neighbours.
        render_mode: "rgb_array" for images, "human" for a window, or None.
        render_options: a RenderConfig, or a dict of its fields and of EvoGym's options.
        max_episode_steps: another time limit than the task's, or -1 for none.
        action_offset: added to every action, and taken off the action space. EvoGym added 1
            before its version 2.0.
        constants: EvoGym's by default.
        precision: of the physics: "auto", "fast", "float32" or "float64". Observations are
            float64.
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
        action_offset: float = 0.0,
        constants: PhysicsConstants | None = None,
        precision: str = "auto",
        backend: str = "auto",
    ) -> None:
        self.task = get_task(task)
        self.body = check_body(body, connections)
        self.max_episode_steps = common.step_limit(self.task, max_episode_steps)
        self.action_offset = check_action_offset(action_offset)
        self.metadata = dict(self.metadata)  # gymnasium's vector environments write into it
        self.render_mode = render_mode
        self.status: Status | None = None
        self._action_shape = (int(driven_axes(self.body).sum()),)
        self._has_only_clipped = True
        self._connections = None if connections is None else np.array(connections)
        self._screen = common.Screen(render_mode, render_options)
        self._episodes = episodes_for(
            self.task, self.body, connections, self.max_episode_steps, constants, precision, backend
        )
        self._worlds = {}
        self.observation_space = common.observation_box(self._episodes.observation_size)
        self.action_space = common.action_box(*self._action_shape, self.action_offset)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._screen.restart(0)
        if self._has_only_clipped and self.get_time() >= common.SHORTEST_EPISODE:
            warn_of_old_actions()  # a wrapper or the caller cut the last episode short
        observation = self._episodes.reset(int(self.np_random.integers(SEED_COUNT)))
        self.status, self._has_only_clipped = Status.RUNNING, True
        self._screen.show(self._episodes)
        return observation, {}

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self.status is None:
            raise common.NotResetError
        values = common.checked_action(action, self._action_shape)
        if self.action_offset:
            values = values + self.action_offset
        observation, reward, status, truncated = self._episodes.step(values)
        self.status = status
        if self._has_only_clipped:
            self._has_only_clipped = bool(clips_low(values))
            if self._has_only_clipped and (status or self.get_time() == self.task.max_steps):
                warn_of_old_actions()
        self._screen.show(self._episodes)
        return observation, reward, status > Status.TIME_LIMIT, truncated, {}

    def render(self) -> Any:
        """(height, width, 3) uint8, or None without a render mode that gives images."""
        if not self._screen.gives_images:
            return None
        if self.status is None:
            raise common.NotResetError
        return self._screen.images(self._episodes)[0]

    def close(self) -> None:
        self._screen.close()

    @property
    def positions(self) -> np.ndarray:
        """(P, 2), the moving points now. With `render_info`, what `save_animation` takes."""
        return self._episodes.positions()[0]

    @property
    def render_info(self) -> RenderInfo:
        return self._episodes.render_info(0)
