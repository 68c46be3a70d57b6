"""MAP-Elites (Mouret and Clune 2015): the best robot for each cell of a grid of descriptors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy, tournament_winners
from evogym_search.strategies.descriptors import parse_descriptor
from evogym_search.strategies.individuals import Candidates, Individuals


class MapElites(Strategy):
    """An elite keeps its score even when the cases change.

    Args:
        descriptors: see `parse_descriptor`.
        bins: for each descriptor that does not give its own.
        tournament: a parent is the best of this many elites. With 1, all are equally likely.
        body_mutation_share: as in the genetic algorithm.
        qd_floor: the QD score sums how far each elite's fitness is above this.
    """

    def __init__(
        self,
        *,
        descriptors: Sequence[Any] = ("actuators", "passive"),
        bins: int = 8,
        tournament: int = 4,
        body_mutation_share: float = 0.5,
        qd_floor: float = 0.0,
        **context: Any,
    ) -> None:
        super().__init__(**context)
        check_number("strategy.bins", bins, 1, 10**4, whole=True)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        check_number("strategy.qd_floor", qd_floor, -1e30, 1e30)
        if not isinstance(descriptors, list | tuple) or not descriptors:
            raise ep.InputError("strategy.descriptors must be a list, such as [width,height].")
        self._axes = [parse_descriptor(entry, bins, self.space.body.grid) for entry in descriptors]
        if len({axis.name for axis in self._axes}) < len(self._axes):
            raise ep.InputError("strategy.descriptors names one twice. Give each once.")
        self._tournament, self._body_share, self._floor = tournament, body_mutation_share, qd_floor
        self._elites: Individuals | None = None  # the fittest first
        self._values = np.zeros((0, len(self._axes)))

    def ask(self, rng: Generator) -> Candidates:
        if self._elites is None:
            return self.founding(rng)
        ranks = tournament_winners(rng, self._elites.size, self.population, self._tournament)
        return self.children(rng, self._elites.take(ranks), self._body_share)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        described = np.column_stack([axis.values(measures) for axis in self._axes])
        pool, values = scored.joined(self._elites), np.concatenate([described, self._values])
        order = np.argsort(-pool.fitness, kind="stable")
        order = order[np.isfinite(pool.fitness[order]) & np.isfinite(values[order]).all(axis=1)]
        if len(order):
            firsts = np.unique(self._bins(values[order]), axis=0, return_index=True)[1]
            kept = order[np.sort(firsts)]
            self._elites, self._values = pool.take(kept), values[kept]

    def _bins(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack([axis.bin_of(values[:, i]) for i, axis in enumerate(self._axes)])

    def metrics(self) -> dict[str, float]:
        fitness = np.zeros(0) if self._elites is None else self._elites.fitness
        return {
            "coverage": len(fitness) / math.prod(axis.bins for axis in self._axes),
            "qd_score": np.maximum(fitness - self._floor, 0).sum(),
        }

    def members(self) -> Individuals | None:
        return self._elites

    def tables(self) -> dict[str, dict[str, Any]]:
        if (elites := self._elites) is None:
            return {}
        columns: dict[str, Any] = {}
        bins = self._bins(self._values)
        for i, axis in enumerate(self._axes):
            columns |= {f"bin:{axis.name}": bins[:, i], f"value:{axis.name}": self._values[:, i]}
        scores = {"id": elites.ids, "fitness": elites.fitness, "reward": elites.reward}
        return {"archive": columns | scores | {"body": elites.bodies}}

    def save(self) -> dict[str, Any]:
        return {"elites": self._elites, "values": self._values}

    def load(self, saved: dict[str, Any]) -> None:
        self._elites, self._values = Individuals.restored(saved.get("elites")), saved["values"]
