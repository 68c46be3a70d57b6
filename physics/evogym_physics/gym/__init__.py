"""The tasks as gymnasium environments.

`from evogym_physics import gym` stands in for `import gymnasium as gym`: every name that is not
defined here is gymnasium's. Importing it registers the tasks as `evogym_physics/Walker-v0` and
so on.
"""

from typing import Any

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ImportError(
        "evogym_physics.gym needs gymnasium, which comes with the gym extra:"
        ' pip install "evogym-search[gym]"'
    ) from error

from evogym_physics.gym.making import NAMESPACE, make, make_vec, register_tasks
from evogym_physics.gym.task_env import TaskEnv
from evogym_physics.gym.task_vector_env import TaskVectorEnv

__all__ = ["NAMESPACE", "TaskEnv", "TaskVectorEnv", "make", "make_vec"]

register_tasks()


def __getattr__(name: str) -> Any:
    return getattr(gymnasium, name)
