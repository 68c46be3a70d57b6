"""The old Env and its wrappers."""

from typing import Any

from .utils.seeding import np_random


class Env:
    metadata: Any = {"render.modes": []}  # noqa: RUF012
    reward_range = (-float("inf"), float("inf"))
    spec: Any = None
    action_space: Any = None
    observation_space: Any = None

    def step(self, action: Any) -> Any:
        raise NotImplementedError

    def reset(self) -> Any:
        raise NotImplementedError

    def render(self, mode: str = "human") -> Any:
        raise NotImplementedError

    def close(self) -> None: ...

    def seed(self, seed: int | None = None) -> list[int]:
        """Seeds `np_random`. EvoGym's tasks draw from the module `random` all the same."""
        self.np_random, seed = np_random(seed)
        return [seed]

    @property
    def unwrapped(self) -> "Env":
        return self

    def __enter__(self) -> "Env":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class GoalEnv(Env): ...


class Wrapper(Env):
    """Whatever public attribute it lacks is the wrapped environment's."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.action_space, self.observation_space = env.action_space, env.observation_space
        self.reward_range, self.metadata = env.reward_range, env.metadata

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env":
            raise AttributeError(f"a wrapper does not pass on {name!r}. Use env.unwrapped.")
        return getattr(self.env, name)

    @property
    def spec(self) -> Any:
        return self.env.spec

    @property
    def unwrapped(self) -> Env:
        return self.env.unwrapped

    def step(self, action: Any) -> Any:
        return self.env.step(action)

    def reset(self, **options: Any) -> Any:
        return self.env.reset(**options)

    def render(self, mode: str = "human", **options: Any) -> Any:
        return self.env.render(mode, **options)

    def close(self) -> None:
        self.env.close()

    def seed(self, seed: int | None = None) -> list[int]:
        return self.env.seed(seed)

    def __str__(self) -> str:
        return f"<{type(self).__name__}{self.env}>"  # scripts look for "TimeLimit" in it


class ObservationWrapper(Wrapper):
    def reset(self, **options: Any) -> Any:
        return self.observation(self.env.reset(**options))

    def step(self, action: Any) -> Any:
        observation, *others = self.env.step(action)
        return self.observation(observation), *others

    def observation(self, observation: Any) -> Any:
        raise NotImplementedError


class RewardWrapper(Wrapper):
    def step(self, action: Any) -> Any:
        observation, reward, done, info = self.env.step(action)
        return observation, self.reward(reward), done, info

    def reward(self, reward: Any) -> Any:
        raise NotImplementedError


class ActionWrapper(Wrapper):
    def step(self, action: Any) -> Any:
        return self.env.step(self.action(action))

    def action(self, action: Any) -> Any:
        raise NotImplementedError
