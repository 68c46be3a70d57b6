from typing import Any

from gymnasium.error import ResetNeeded

from ..core import Wrapper


class TimeLimit(Wrapper):
    """Sets `done` at the limit, and `info["TimeLimit.truncated"]` if nothing else ended it."""

    def __init__(self, env: Any, max_episode_steps: int | None = None) -> None:
        super().__init__(env)
        self._max_episode_steps = max_episode_steps or env.spec.max_episode_steps
        self._elapsed_steps: int | None = None

    def reset(self, **options: Any) -> Any:
        self._elapsed_steps = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        if self._elapsed_steps is None:
            raise ResetNeeded("no episode has begun. Call reset() first.")
        observation, reward, done, info = self.env.step(action)
        self._elapsed_steps += 1
        if self._elapsed_steps >= self._max_episode_steps:
            info["TimeLimit.truncated"], done = not done, True
        return observation, reward, done, info
