"""gymnasium's registry, with the old `make`."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator, register, registry, spec

from evogym_physics.errors import InputError

from ..wrappers import TimeLimit


def make(id: str, **options: Any) -> Any:
    module, _, id = id.rpartition(":")
    if module:  # which registers the task
        import_module(module)
    entry = spec(id)
    steps = options.pop("max_episode_steps", entry.max_episode_steps)
    options.pop("disable_env_checker", None)  # there is no checking wrapper to disable
    entry = replace(entry, kwargs=entry.kwargs | options, max_episode_steps=steps)
    start: Any = entry.entry_point
    env = (start if callable(start) else load_env_creator(start))(**entry.kwargs)
    if isinstance(env, gymnasium.Env):
        raise InputError(f"{id} has gymnasium's interface, not the old one. Use gymnasium.make.")
    env.unwrapped.spec = entry
    return env if steps is None else TimeLimit(env, steps)
