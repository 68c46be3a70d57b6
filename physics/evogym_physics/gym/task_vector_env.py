"""Many robots on one task, as a gymnasium VectorEnv."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from evogym_physics.constants import PhysicsConstants
from evogym_physics.errors import InputError
from evogym_physics.gym import common
from evogym_physics.gym.simulation import CARRY_ON, SEED_COUNT, Outcome, Simulation
from evogym_physics.render.config import RenderConfig
from evogym_physics.tasks.actions import action_slots
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.world.bodies import check_body


def _members(count: int | None, body: Any, bodies: Any, connections: Any) -> np.ndarray:
    """(N, H, W), checked."""
    if (body is None) == (bodies is None):
        raise InputError("give either body= for copies of one robot, or bodies= for several.")
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise InputError(f"num_envs is {count!r}. Give 1 or more.")
    if body is not None:
        return np.stack([check_body(body, connections)] * (count or 1))
    if connections is not None:
        raise InputError("connections describe one body. Give body=, or leave them out.")
    checked = [check_body(each, source=f"body {index}") for index, each in enumerate(bodies)]
    shapes = sorted({each.shape for each in checked})
    if len(shapes) != 1:
        raise InputError(
            f"the bodies have the shapes {shapes}. Give one or more, padded with 0 to one shape."
        )
    # gymnasium.make_vec passes 1 when it is given no number.
    if count not in (None, 1, len(checked)):
        raise InputError(f"num_envs is {count}, but there are {len(checked)} bodies. Leave it out.")
    return np.stack(checked)


class TaskVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """Steps all members in one call. The step after a member's last one only resets it.

    With `body`, there are `num_envs` copies, in that body's own spaces. With `bodies`, (N, H, W),
    the spaces depend on (H, W) alone: an action has an entry for each cell, in reading order, and
    an observation has zeros for the points that a body lacks. The other arguments are TaskEnv's.

    Attributes:
        observation_mask: (N, size) bool. `observations[i][observation_mask[i]]` is EvoGym's.
        action_mask: (N, size) bool, likewise. The other entries of an action are ignored.
        statuses: (N,) each member's Status; None before the first reset.
    """

    def __init__(
        self,
        task: str | Task,
        num_envs: int | None = None,
        *,
        body: ArrayLike | None = None,
        bodies: ArrayLike | None = None,
        connections: ArrayLike | None = None,
        render_mode: str | None = None,
        render_options: Mapping[str, Any] | RenderConfig | None = None,
        max_episode_steps: int | None = None,
        constants: PhysicsConstants | None = None,
        precision: str = "auto",
        backend: str = "auto",
    ) -> None:
        self.task = get_task(task)
        self.bodies = _members(num_envs, body, bodies, connections)
        self.num_envs = len(self.bodies)
        self.max_episode_steps = common.step_limit(self.task, max_episode_steps)
        self.metadata = common.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = render_mode
        self.statuses: np.ndarray | None = None
        self._screen = common.Screen(render_mode, render_options)
        self._generators = [seeding.np_random()[0] for _ in self.bodies]
        self._has_ended = np.zeros(self.num_envs, bool)
        self._slots = actuated = action_slots(self.bodies)
        self._simulation = Simulation(
            self.task,
            self.bodies,
            connections,
            self.max_episode_steps,
            constants,
            precision,
            backend,
        )

        observed, is_padded = self._simulation.observation_mask, body is None
        self._observed = np.flatnonzero(observed[0] | is_padded)
        self._actuated = np.flatnonzero(actuated[0] | is_padded)
        self.observation_mask = observed[:, self._observed]
        self.action_mask = actuated[:, self._actuated]
        self.single_observation_space = common.observation_box(len(self._observed))
        self.single_action_space = common.action_box(len(self._actuated))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Member i draws what a TaskEnv would with `seed + i`, or with `seed[i]` of a list."""
        if options and "reset_mask" in options:
            raise InputError("members reset themselves when they end. Leave out reset_mask.")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None and np.shape(np.array(seed)) != (self.num_envs,):
            raise InputError(f"seed is {seed!r}. Give a whole number, or {self.num_envs} of them.")
        for member, own_seed in enumerate(() if seed is None else seed):
            if own_seed is not None:
                self._generators[member] = seeding.np_random(int(own_seed))[0]
        return self._advance(1.0, np.ones(self.num_envs, bool)).observations, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self.statuses is None:
            raise common.NotResetError
        values = common.checked_action(actions, self.action_mask.shape)
        outcome = self._advance(np.where(self.action_mask, values, 1), self._has_ended)
        return outcome.observations, outcome.rewards, outcome.terminated, outcome.truncated, {}

    def _advance(self, actions: ArrayLike, restarts: np.ndarray) -> Outcome:
        seeds = np.full(self.num_envs, CARRY_ON, np.int32)
        for member in np.flatnonzero(restarts).tolist():
            seeds[member] = self._generators[member].integers(SEED_COUNT)
            self._screen.restart(member)
        cell_actions = np.ones(self._slots.shape)
        cell_actions[:, self._actuated] = actions
        outcome = self._simulation.step(cell_actions, seeds)
        self.statuses, self._has_ended = outcome.statuses, outcome.terminated | outcome.truncated
        return outcome._replace(
            observations=outcome.observations.take(self._observed, axis=1),
            rewards=outcome.rewards.copy(),
        )

    def render(self) -> Any:
        """A (height, width, 3) uint8 image for each member, or None without a render mode."""
        if not self._screen.gives_images:
            return None
        if self.statuses is None:
            raise common.NotResetError
        return self._screen.images(self._simulation)
