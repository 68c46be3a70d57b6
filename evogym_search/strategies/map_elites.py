"""MAP-Elites (Mouret and Clune 2015): the best robot for each cell of a grid of descriptors."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.breeding import Breeding
from evogym_search.strategies.descriptors import parse_descriptor
from evogym_search.strategies.individuals import Individuals

_FIRST_ROOM = 4096  # elites; an archive of more cells grows as it fills


class MapElites(Breeding):
    """An elite keeps its score even when the cases change.

    Args:
        descriptors: see `parse_descriptor`.
        bins: for each descriptor that does not give its own.
        tournament: a parent is the best of this many elites. With 1, all are equally likely.
        body_mutation_share: as in the genetic algorithm.
        qd_floor: the QD score sums how far each elite's fitness is above this. None stands for
            0, or for the worst fitness of the first elites if that is lower.
    """

    def __init__(
        self,
        *,
        descriptors: Sequence[Any] = ("actuators", "passive"),
        bins: int = 8,
        tournament: int = 4,
        body_mutation_share: float = 0.5,
        qd_floor: float | None = 0.0,
        **context: Any,
    ) -> None:
        from evogym_search.strategies.genetic import EliteArchive

        super().__init__(**context)
        check_number("strategy.bins", bins, 1, 10**4, whole=True)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        if qd_floor is not None:
            check_number("strategy.qd_floor", qd_floor, -1e30, 1e30)
        if not isinstance(descriptors, list | tuple) or not descriptors:
            raise ep.InputError("strategy.descriptors must be a list, such as [width,height].")
        self._axes = [parse_descriptor(entry, bins, self.space.body.grid) for entry in descriptors]
        if len({axis.name for axis in self._axes}) < len(self._axes):
            raise ep.InputError("strategy.descriptors names one twice. Give each once.")
        self._cells, self._floor = math.prod(axis.bins for axis in self._axes), qd_floor
        self._values = np.zeros((0, len(self._axes)))  # of each elite's descriptors
        settings: dict[str, Any] = {"tournament": tournament, "body_share": body_mutation_share}
        self._set_room = partial(self._set_algorithm, EliteArchive, rescores=False, **settings)
        self._set_room(room=min(self._cells, _FIRST_ROOM))

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._add(scored, self._described(measures))

    def _described(self, measures: Evaluation) -> np.ndarray:
        return np.column_stack([axis.values(measures) for axis in self._axes])

    def _add(self, scored: Individuals, values: np.ndarray) -> None:
        if self._algorithm.places < min(self._cells, len(self._values) + scored.size):
            self._make_room(self._survivors, scored.size)
        objectives = np.where(np.isfinite(values).all(axis=1)[:, None], scored.objectives, -np.inf)
        rows = self._select(scored._replace(objectives=objectives), {"bins": self._bins(values)})
        if rows is not None and self._survivors:
            self._values = np.concatenate([values, self._values])[rows]
            if self._floor is None:
                self._floor = min(0.0, self._survivors.fitness.min())

    def _make_room(self, elites: Individuals | None, newcomers: int) -> None:
        """For twice as many as there can be, since each size is compiled."""
        room = max(self._algorithm.places, 2 * (len(self._values) + newcomers))
        self._set_room(room=min(self._cells, room))
        self._take_back(elites, bins=self._bins(self._values))

    def _bins(self, values: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(values, posinf=0, neginf=0)
        return np.column_stack([axis.bin_of(values[:, i]) for i, axis in enumerate(self._axes)])

    def metrics(self) -> dict[str, float]:
        fitness = np.zeros(0) if self._survivors is None else self._survivors.fitness
        return {
            "coverage": len(fitness) / self._cells,
            "qd_score": np.maximum(fitness - (self._floor or 0), 0).sum(),
            "qd_floor": self._floor or 0.0,
        }

    def tables(self) -> dict[str, dict[str, Any]]:
        if (elites := self._survivors) is None:
            return {}
        columns: dict[str, Any] = {}
        bins = self._bins(self._values)
        for i, axis in enumerate(self._axes):
            columns |= {f"bin:{axis.name}": bins[:, i], f"value:{axis.name}": self._values[:, i]}
        scores = {"id": elites.ids, "fitness": elites.fitness, "reward": elites.reward}
        return {"archive": columns | scores | {"body": elites.bodies}}

    def save(self) -> dict[str, Any]:
        return {"elites": self._survivors, "values": self._values, "floor": self._floor}

    def load(self, saved: dict[str, Any]) -> None:
        self._values = saved["values"]
        self._floor = float(saved["floor"]) if "floor" in saved else self._floor
        self._make_room(Individuals.restored(saved.get("elites")), 0)
