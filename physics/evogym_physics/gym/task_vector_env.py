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
from evogym_physics.gym.simulation import CARRY_ON, HOLD, SEED_COUNT, Simulation
from evogym_physics.render.config import RenderConfig
from evogym_physics.tasks.actions import (
    action_slots,
    check_action_offset,
    clips_low,
    warn_of_old_actions,
)
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Status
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


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(repr(each.value) for each in AutoresetMode)
        raise InputError(f"autoreset_mode is {mode!r}. Use one of {names}.") from None


class TaskVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """Steps all members in one call.

    With `body`, there are `num_envs` copies, in that body's own spaces. With `bodies`, (N, H, W),
    the spaces depend on (H, W) alone: an action has an entry for each cell, in reading order, and
    an observation has zeros for the points that a body lacks. The other arguments are TaskEnv's.

    `autoreset_mode` is gymnasium's. By default the step after a member's last one only resets it.
    With "SameStep" its last step does, and `info["final_obs"]` holds the last observation.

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
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        action_offset: float = 0.0,
        constants: PhysicsConstants | None = None,
        precision: str = "auto",
        backend: str = "auto",
    ) -> None:
        self.task = get_task(task)
        self.bodies = _members(num_envs, body, bodies, connections)
        self.num_envs = len(self.bodies)
        self.max_episode_steps = common.step_limit(self.task, max_episode_steps)
        self.action_offset = check_action_offset(action_offset)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = common.METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.statuses: np.ndarray | None = None
        self._screen = common.Screen(render_mode, render_options)
        self._generators = [seeding.np_random()[0] for _ in self.bodies]
        self._has_ended = np.zeros(self.num_envs, bool)
        self._low_steps = np.zeros(self.num_envs, int)  # -1 once an action was not too low
        actuated = action_slots(self.bodies)
        self._cell_actions = np.ones(actuated.shape)
        self._simulation = Simulation(
            self.task,
            self.bodies,
            connections=connections,
            max_steps=self.max_episode_steps,
            constants=constants,
            precision=precision,
            backend=backend,
        )

        observed, is_padded = self._simulation.observation_mask, body is None
        self._observed = np.flatnonzero(observed[0] | is_padded)
        self._actuated = np.flatnonzero(actuated[0] | is_padded)
        self.observation_mask = observed[:, self._observed]
        self.action_mask = actuated[:, self._actuated]
        self.single_observation_space = common.observation_box(len(self._observed))
        self.single_action_space = common.action_box(len(self._actuated), self.action_offset)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Member i draws what a TaskEnv would with `seed + i`, or with `seed[i]` of a list.

        `options={"reset_mask": mask}`, (N,) bool, resets those members alone.
        """
        restarts = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if restarts.shape != (self.num_envs,) or restarts.dtype != bool:
            raise InputError(f"reset_mask is {restarts!r}. Give {self.num_envs} truth values.")
        if self.statuses is None and not restarts.all():
            raise common.NotResetError("no episode has begun. Leave out reset_mask at first.")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None and np.shape(np.array(seed)) != (self.num_envs,):
            raise InputError(f"seed is {seed!r}. Give a whole number, or {self.num_envs} of them.")
        for member, own_seed in enumerate(() if seed is None else seed):
            if own_seed is not None and restarts[member]:
                self._generators[member] = seeding.np_random(int(own_seed))[0]
        if (self._low_steps[restarts] >= common.SHORTEST_EPISODE).any():
            warn_of_old_actions()
        return self._advance(restarts, HOLD)[0], {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self.statuses is None:
            raise common.NotResetError
        values = common.checked_action(actions, self.action_mask.shape) + self.action_offset
        values = np.where(self.action_mask, values, 0)
        self._cell_actions[:, self._actuated] = values
        self._low_steps = np.where(
            (self._low_steps >= 0) & clips_low(values), self._low_steps + 1, -1
        )
        restarts = self._has_ended & (self.autoreset_mode is AutoresetMode.NEXT_STEP)
        observations, rewards, terminated, truncated = self._advance(restarts, CARRY_ON)
        infos: dict[str, Any] = {}
        if (ended := self._has_ended).any():
            if (self._low_steps[ended] > 0).any():
                warn_of_old_actions()
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                for member in np.flatnonzero(ended).tolist():
                    last = {"final_obs": observations[member], "final_info": {}}
                    infos = self._add_info(infos, last, member)
                statuses = self.statuses
                observations = self._advance(ended, HOLD)[0]
                self.statuses = statuses  # which say why those episodes ended
        return observations, rewards, terminated, truncated, infos

    def _advance(self, restarts: np.ndarray, others: int) -> tuple[np.ndarray, ...]:
        """Observations, rewards, terminated and truncated. `others` is CARRY_ON or HOLD."""
        seeds = None
        if others == HOLD or restarts.any():
            seeds = np.full(self.num_envs, others, np.int32)
            for member in np.flatnonzero(restarts).tolist():
                seeds[member] = self._generators[member].integers(SEED_COUNT)
                self._low_steps[member] = 0
                self._screen.restart(member)
        rows = self._simulation.step(self._cell_actions, seeds)
        self.statuses = rows[:, -2].astype(int)
        terminated, truncated = self.statuses > Status.TIME_LIMIT.value, rows[:, -1] > 0
        self._has_ended = terminated | truncated
        self._screen.show(self._simulation)
        return rows.take(self._observed, axis=1), rows[:, -3].copy(), terminated, truncated

    def render(self) -> Any:
        """A (height, width, 3) uint8 image for each member, or None without a render mode."""
        if not self._screen.gives_images:
            return None
        if self.statuses is None:
            raise common.NotResetError
        return self._screen.images(self._simulation)

    def close_extras(self, **options: Any) -> None:
        self._screen.close()
