"""The genetic algorithm of the EvoGym paper (Bhatia et al. 2021), which evolves bodies alone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import genes
from evogym_search.bodies import DirectBody
from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals

_MOST_TRIES = 1000  # for one new body, after which the grid counts as used up


class PaperGa(Strategy):
    """Survivors keep their scores. A body is never repaired, and never tried twice.

    Args:
        survivor_share: at the start. It falls to 0 as the run's `max_bodies` are spent.
        fewest_survivors: however low that share is.
        attempts: mutations, each on top of the last, to find a valid child of one parent.
    """

    def __init__(
        self,
        *,
        body_budget: int | None,
        survivor_share: float = 0.6,
        fewest_survivors: int = 2,
        attempts: int = 50,
        **context: Any,
    ) -> None:
        super().__init__(**context)
        check_number("strategy.survivor_share", survivor_share, 0, 1)
        check_number("strategy.fewest_survivors", fewest_survivors, 1, whole=True)
        check_number("strategy.attempts", attempts, 1, 10**4, whole=True)
        if not isinstance(self.space.body, DirectBody):
            raise ep.InputError("strategy=paper_ga mutates a grid of voxels. Give body=direct.")
        self._budget, self._share = body_budget, survivor_share
        self._fewest, self._attempts = fewest_survivors, attempts
        self._cells = self.space.genes["body"]["cells"]
        self._members: Individuals | None = None  # the fittest first
        self._seen = np.zeros((0, *self.space.body.grid), np.int8)
        self._lists = np.zeros((0, 2), int)

    def _survivors(self) -> Individuals | None:
        if self._members is None:
            return None
        budget = self._budget
        left = 1.0 if budget is None else (budget - len(self._seen) - 1) / max(budget - 1, 1)
        count = max(self._fewest, math.ceil(self.population * self._share * left))
        return self._members.best(min(count, max(1, self.population - 1)))

    def _first_valid(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The genes and body of the first of these that decoding leaves as it is."""
        bodies = self.space.decode({"body": {"cells": cells}})
        is_intact = (self.space.body.encode(bodies)["cells"] == cells).all(axis=(1, 2))
        rows = (row for row in np.flatnonzero(is_intact) if self.space.is_allowed(bodies[[row]])[0])
        return next(((cells[row], bodies[row]) for row in rows), None)

    def _mutants(self, rng: Generator, cells: np.ndarray) -> np.ndarray:
        chain = [cells[None]]
        for _ in range(self._attempts):
            chain.append(self._cells.mutate(rng, chain[-1], np.ones(1)))
        return np.concatenate(chain[1:])

    def _new(self, count: int, draw: Callable[[], tuple[int, np.ndarray]]) -> tuple[Any, Any]:
        """The parents and genes of so many bodies that were never seen."""
        seen, found = {body.tobytes() for body in self._seen}, []
        for _ in range(count * _MOST_TRIES):
            parent, attempts = draw()
            valid = self._first_valid(attempts)
            if valid and (mark := valid[1].astype(np.int8).tobytes()) not in seen:
                seen.add(mark)
                found.append((parent, valid[0]))
            if len(found) == count:
                break
        if not found:
            raise ep.InputError(
                f"no valid body is left to try after {len(self._seen)}. Give a larger body.grid,"
                " or that number as max_bodies."
            )
        parents, cells = zip(*found, strict=True)
        return list(parents), {"cells": np.stack(cells)}

    def ask(self, rng: Generator) -> Candidates:
        survivors = self._survivors()
        if survivors is None and self.space.founders is not None:
            return self.founding(rng)
        count = max(1, self.population - (survivors.size if survivors else 0))
        count = min(count, max(1, self._budget - len(self._seen))) if self._budget else count

        def draw() -> tuple[int, np.ndarray]:
            if survivors is None:
                return -1, self._cells.sample(rng, self._attempts)
            row = rng.integers(survivors.size)
            return survivors.ids[row], self._mutants(rng, survivors.genomes["body"]["cells"][row])

        parents, body = self._new(count, draw)
        controller = genes.sample(self.space.genes["controller"], rng, len(parents))
        operator = "body" if survivors else "random"
        return Candidates({"body": body, "controller": controller}, parents, operator)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        survivors = self._survivors()
        members = survivors.joined(scored) if survivors else scored
        listed = np.column_stack([np.full(members.size, scored.generations[0]), members.ids])
        self._lists = np.concatenate([self._lists, listed])
        self._members = members.best(members.size)
        self._seen = np.concatenate([self._seen, scored.bodies.astype(np.int8)])

    def members(self) -> Individuals | None:
        return self._members

    def tables(self) -> dict[str, dict[str, Any]]:
        return {"populations": {"generation": self._lists[:, 0], "id": self._lists[:, 1]}}

    def save(self) -> dict[str, Any]:
        return {"members": self._members, "seen": self._seen, "lists": self._lists}

    def load(self, saved: dict[str, Any]) -> None:
        self._members = Individuals.restored(saved.get("members"))
        self._seen, self._lists = saved["seen"], saved["lists"]
