"""`make`, `make_vec`, and the tasks' entries in gymnasium's registry."""

from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv

from evogym_physics.errors import InputError
from evogym_physics.gym.task_env import TaskEnv
from evogym_physics.gym.task_vector_env import TaskVectorEnv
from evogym_physics.tasks.catalogue import TASK_IDS, get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.staging import NO_LIMIT

NAMESPACE = "evogym_physics"  # the bare ids are left to EvoGym


class RegisteredEnv(TaskEnv):
    """For `gymnasium.make`, whose TimeLimit wrapper may allow more steps than the task does."""

    def __init__(self, task: str, **options: Any) -> None:
        super().__init__(task, max_episode_steps=-1, **options)


def register_tasks() -> None:
    for task_id in TASK_IDS:
        if f"{NAMESPACE}/{task_id}" not in gymnasium.registry:
            gymnasium.register(
                f"{NAMESPACE}/{task_id}",
                entry_point=f"{__name__}:{RegisteredEnv.__name__}",
                vector_entry_point=f"{__name__}:{TaskVectorEnv.__name__}",
                max_episode_steps=get_task(task_id).max_steps,
                kwargs={"task": task_id},
            )


def _our_task(name: Any, options: dict[str, Any]) -> Task | None:
    """The task that is meant, or None if it is some other environment of gymnasium's."""
    if not isinstance(name, str):
        return name if isinstance(name, Task) else None
    task_id = name.removeprefix(f"{NAMESPACE}/")
    has_robot = "body" in options or "bodies" in options
    if task_id in TASK_IDS or (has_robot and name not in gymnasium.registry):
        return get_task(task_id)
    return None


def make(id: Any, **options: Any) -> gymnasium.Env:
    """A TaskEnv, whose arguments the options are. Any other id goes to `gymnasium.make`."""
    task = _our_task(id, options)
    if task is None:
        return gymnasium.make(id, **options)
    if "body" not in options:
        raise InputError(f"{task.id} needs a robot. Give body=, an (H, W) array of voxel codes.")
    options.pop("disable_env_checker", None)  # there is no checking wrapper to disable
    env = TaskEnv(task, **options)
    if isinstance(id, str):
        options.pop("max_episode_steps", None)
        env.spec = replace(
            gymnasium.spec(f"{NAMESPACE}/{task.id}"),
            max_episode_steps=None if env.max_episode_steps == NO_LIMIT else env.max_episode_steps,
            kwargs={"task": task.id, **options},
        )
    return env


def make_vec(id: Any, num_envs: int | None = None, **options: Any) -> VectorEnv:
    """A TaskVectorEnv, whose arguments the options are. Any other id goes to `gymnasium.make_vec`.

    So does a task with `vectorization_mode` "sync" or "async", for separate environments.
    """
    task = _our_task(id, options)
    mode = options.get("vectorization_mode")
    if task is not None and getattr(mode, "value", mode) in (None, "vector_entry_point"):
        options.pop("vectorization_mode", None)
        return TaskVectorEnv(task, num_envs, **options)
    if isinstance(id, Task):
        raise InputError(f"vectorization_mode={mode!r} needs a task id. Leave it out for a Task.")
    if task is not None and getattr(mode, "value", mode) == "async":
        # gymnasium makes one environment here first, so JAX has started and a fork is refused.
        options["vector_kwargs"] = {"context": "spawn"} | (options.get("vector_kwargs") or {})
    name = id if task is None else f"{NAMESPACE}/{task.id}"
    return gymnasium.make_vec(name, 1 if num_envs is None else num_envs, **options)
