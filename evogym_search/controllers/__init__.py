"""Controllers: from parameters and what the robot senses to actions."""

from typing import Any, Protocol

from jax import Array

from evogym_physics import Policy


class Controller(Policy, Protocol):
    """A Policy whose parameters, a dict of arrays, can be drawn and mutated."""

    def sample(self, key: Array, action_shape: tuple[int, ...]) -> dict[str, Any]:
        """Parameters for actions of shape (H, W), or (H, W, 2) with one for each axis."""

    def mutate(self, key: Array, params: dict[str, Any]) -> dict[str, Any]: ...
