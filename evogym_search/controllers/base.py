"""What every controller is."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.genes import Genes, Values, sample

Params = dict[str, Array]

_MIDDLE = (ep.constants.LOWEST_ACTION + ep.constants.HIGHEST_ACTION) / 2
_SWING = ep.constants.HIGHEST_ACTION - _MIDDLE


def to_action(signal: Array) -> Array:
    """From −1 to 1 onto the range of actions, 0.6 to 1.6."""
    return _MIDDLE + _SWING * jnp.clip(signal, -1, 1)


@dataclass(frozen=True, kw_only=True)
class Controller:
    """Subclasses give `genes` and `act`, and `start` if they carry state through an episode.

    A controller is compiled as it is when first used, so never change one. Equal frozen
    dataclasses share a compilation.
    """

    repeat: int = 1  # steps for which each action is held

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):  # its settings are not fields, so equal fields prove nothing
            cls.__eq__, cls.__hash__ = object.__eq__, object.__hash__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        check_number("controller.repeat", self.repeat, 1, whole=True)

    def genes(self, shape: tuple[int, ...]) -> Genes:
        """The parameters, for actions of shape (H, W), or (H, W, 2) with one for each axis."""
        raise ep.InputError(f"the controller {type(self).__name__} lacks `genes`. Add it.")

    def start(self, params: Params) -> Any:
        return None

    def act(self, params: Params, state: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        """The next state and the actions, for one robot, in JAX."""
        raise ep.InputError(f"the controller {type(self).__name__} lacks `act`. Add it.")

    def mutate_from(
        self, rng: np.random.Generator, params: Values, steps: np.ndarray
    ) -> Values | None:
        """Mutants that each act as before until about that step; None if there can be none."""
        return None

    def sample(self, count: int, shape: tuple[int, ...] = (5, 5), rng: Any = 0) -> Values:
        """Random parameters for `count` robots. `rng` is a seed or a NumPy generator."""
        return sample(self.genes(shape), np.random.default_rng(rng), count)


@dataclass(frozen=True, kw_only=True)
class LateStart(Controller):
    """Another controller, whose clock is set as if some steps had already passed.

    The state that it carries still starts afresh.
    """

    inner: Controller
    skipped: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "repeat", self.inner.repeat)

    def genes(self, shape: tuple[int, ...]) -> Genes:
        return self.inner.genes(shape)

    def start(self, params: Params) -> Any:
        return self.inner.start(params)

    def act(self, params: Params, state: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        return self.inner.act(params, state, view, step + self.skipped)
