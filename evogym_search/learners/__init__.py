"""What improves a controller between a robot's birth and its score."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

import evogym_physics as ep
from evogym_search.controllers import Controller
from evogym_search.evaluation import Evaluation
from evogym_search.genes import Values


class Arena(NamedTuple):
    """Where a run's robots learn."""

    task: ep.Task
    controller: Controller
    action_shape: tuple[int, ...]
    robots: int  # of a usual generation
    constants: ep.PhysicsConstants
    backend: str
    max_sink_depth: float | None
    connections: np.ndarray | None  # of a fixed robot that leaves some neighbours unlinked
    case_bodies: np.ndarray | None  # all of which each controller drives
    test: Callable[[np.ndarray, Values], Evaluation]  # plays the standard episode


class Lesson(NamedTuple):
    params: Values  # the given ones, and what was learned
    steps: int  # control steps, in all
    curve: dict[str, np.ndarray]  # columns for learning.csv; "row" says which robot's


class Learner(Protocol):
    def learn(
        self,
        rng: np.random.Generator,
        bodies: np.ndarray,
        params: Values,
        progress: Callable[[int, float], float],
        goes_on: Callable[[int, float], bool],
    ) -> Lesson:
        """Better parameters for (N, H, W) bodies. An empty body is left as it is.

        Args:
            params: the genes, and what each robot's parent had learned.
            progress: from the lesson's steps so far and the share of it that is done, to the share
                of the run's budget for learning that is spent.
            goes_on: to be called every few seconds, with the same two numbers. It may call `save`.
                If it gives False, the lesson ends.
        """

    def save(self) -> dict[str, Any]:
        """Its state, as a strategy's `save` gives it: between two lessons, or within one."""

    def load(self, saved: dict[str, Any]) -> None:
        """Takes back what `save` gave. The same call of `learn` then goes on where it was."""
