"""What the EvoGym paper's strategies share: each body is valid as drawn, and is tried once."""

from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import genes
from evogym_search.bodies import DirectBody
from evogym_search.checks import check_number
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals

MOST_TRIES = 1000  # for one new body, after which none counts as left


class UntriedBodies(Strategy):
    """They evolve bodies alone. Every robot's controller starts from new genes.

    Args:
        body_budget: the run's `max_bodies`, which the last generation is cut to meet.
        attempts: mutations, each on top of the last, to find a valid child of one parent.
    """

    def __init__(self, *, body_budget: int | None, attempts: int = 50, **context: Any) -> None:
        super().__init__(**context)
        check_number("strategy.attempts", attempts, 1, 10**4, whole=True)
        if not isinstance(self.space.body, DirectBody):
            raise ep.InputError("this strategy sets a body cell by cell. Give body=direct.")
        self._budget, self._attempts = body_budget, attempts
        self._members: Individuals | None = None  # the fittest first
        self._tried = np.zeros((0, *self.space.body.shape), np.int8)
        self._listed = np.zeros((0, 2), int)  # the generation and id of every population's members

    def _room(self, wanted: int) -> int:
        left = wanted if self._budget is None else self._budget - len(self._tried)
        return max(1, min(wanted, left))

    def _are_valid(self, cells: np.ndarray) -> np.ndarray:
        """Whether decoding has nothing to repair, and the user's rule allows the body."""
        bodies = self.space.decode({"body": {"cells": cells}})
        is_valid = (self.space.body.encode(bodies)["cells"] == cells).all(axis=(1, 2))
        is_valid[is_valid] = self.space.is_allowed(bodies[is_valid])
        return is_valid

    def _none_is_left(self) -> ep.InputError:
        return ep.InputError(
            f"no new valid body was found after {len(self._tried)}. Give that number as max_bodies,"
            " or start a run with a larger body.grid or looser rules."
        )

    def _candidates(self, rng: Generator, cells: Any, parents: Any, operator: Any) -> Candidates:
        controller = genes.sample(self.space.genes["controller"], rng, len(cells))
        genomes = {"body": {"cells": np.stack(cells)}, "controller": controller}
        return Candidates(genomes, parents, operator)

    def _note(self, survivors: Individuals | None, scored: Individuals) -> None:
        members = survivors.joined(scored) if survivors else scored
        listed = np.column_stack([np.full(members.size, scored.generations[0]), members.ids])
        self._listed = np.concatenate([self._listed, listed])
        self._members = members.best(members.size)
        self._tried = np.concatenate([self._tried, scored.genomes["body"]["cells"].astype(np.int8)])

    def members(self) -> Individuals | None:
        return self._members

    def tables(self) -> dict[str, dict[str, Any]]:
        return {"populations": {"generation": self._listed[:, 0], "id": self._listed[:, 1]}}

    def save(self) -> dict[str, Any]:
        return {"members": self._members, "tried": self._tried, "listed": self._listed}

    def load(self, saved: dict[str, Any]) -> None:
        self._members = Individuals.restored(saved.get("members"))
        self._tried, self._listed = saved["tried"], saved["listed"]
