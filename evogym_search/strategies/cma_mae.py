"""CMA-MAE (Fontaine and Nikolaidis 2023): evolution strategies that seek gains in an archive."""

from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import trees
from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.algorithms import plain_algorithm
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.map_elites import MapElites
from evogym_search.strategies.margin import Margin

_FEWEST_SAMPLES = 16  # for each emitter
_MOST_CELLS = 10**6


class CmaMae(MapElites):
    """Each cell has a threshold, which creeps towards the fitness of those that pass it.

    An emitter ranks its samples by how far they pass, and starts over from an elite when none does.
    The archive is that of MAP-Elites, and so are `descriptors`, `bins` and `qd_floor`.

    Args:
        emitters: fewer if the population has less than 16 robots for each.
        algorithm, std, body_changes: for each emitter, as in `Evosax`.
        learning_rate: of the thresholds. With 0 it only optimises, and with 1 it is CMA-ME.
    """

    def __init__(
        self,
        *,
        emitters: int = 8,
        algorithm: str = "Sep_CMA_ES",
        std: float = 0.4,
        body_changes: float | str | None = "auto",
        learning_rate: float = 0.01,
        **archive: Any,
    ) -> None:
        super().__init__(**archive)
        if unused := {"tournament", "body_mutation_share"} & set(archive):
            raise ep.InputError(f"cma_mae breeds no children. Leave strategy.{min(unused)} out.")
        check_number("strategy.emitters", emitters, 1, whole=True)
        check_number("strategy.learning_rate", learning_rate, 0, 1)
        if self._cells > _MOST_CELLS:
            raise ep.InputError(
                f"the archive has {self._cells:,} cells, and cma_mae takes {_MOST_CELLS:,}."
                " Give fewer strategy.bins, or use strategy=map_elites."
            )
        self._count = max(1, min(emitters, self.population // _FEWEST_SAMPLES))
        samples = max(4, self.population // self._count // 2 * 2)
        self._emitter = plain_algorithm(algorithm, samples, self.space.dimensions, std, "strategy")
        self._emitter.refuse_populations("strategy")
        self._margin, self._rate = Margin(self.space, body_changes, self._emitter), learning_rate
        self._emitters: Any = None
        self.evosax_class = self._emitter.kind
        self._origins = np.zeros(self._count, int)  # the id of each emitter's latest best
        self._thresholds = np.zeros(0)

    def ask(self, rng: Generator) -> Candidates:
        self._rng = rng
        if self._emitters is None:
            return self.founding(rng)
        self._vectors, self._asked = self._emitter.ask(rng, self._emitters)
        vectors = self._margin.sampled(self._vectors, self._emitters)
        genomes = self.space.from_vectors(np.concatenate(vectors))
        return Candidates(genomes, self._origins.repeat(vectors.shape[1]), "sample")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        values = self._described(measures)
        self._add(scored, values)
        if (elites := self._survivors) is None or not np.isfinite(scored.fitness).any():
            return
        if self._emitters is None:
            self._thresholds = np.full(self._cells, self._floor, float)
            self._emitters, self._origins = self._started(elites, np.arange(self._count))
        else:
            self._learn(scored, self._gains(scored.fitness, values), elites)

    def _gains(self, fitness: np.ndarray, values: np.ndarray) -> np.ndarray:
        """How far each passes its cell's threshold. Those that do then raise it, all at once."""
        cells = np.ravel_multi_index(tuple(self._bins(values).T), [a.bins for a in self._axes])
        gains = np.where(
            np.isfinite(values).all(axis=1), fitness - self._thresholds[cells], -np.inf
        )
        raised, rows, counts = np.unique(cells[gains > 0], return_inverse=True, return_counts=True)
        mean_gains = np.bincount(rows, gains[gains > 0]) / counts
        self._thresholds[raised] += (1 - (1 - self._rate) ** counts) * mean_gains
        return gains

    def _learn(self, scored: Individuals, gains: np.ndarray, elites: Individuals) -> None:
        gains = gains.reshape(self._count, -1)
        told = self._emitter.tell(self._rng, self._vectors, gains, self._asked)
        told = self._margin.kept(told, self._emitters, self._vectors)
        best = scored.ids.reshape(gains.shape)[np.arange(self._count), gains.argmax(axis=1)]
        anew = self._started(elites, self._rng.integers(elites.size, size=self._count))
        self._emitters, self._origins = trees.where(gains.max(axis=1) > 0, (told, best), anew)

    def _started(self, elites: Individuals, places: np.ndarray) -> tuple[Any, np.ndarray]:
        chosen = elites.take(places % elites.size)
        means = self._margin.first(self.space.to_vectors(chosen.genomes))
        return self._emitter.start(self._rng, means), chosen.ids

    def save(self) -> dict[str, Any]:
        own = {"origins": self._origins, "thresholds": self._thresholds}
        return super().save() | own | {"emitters": trees.flatten(self._emitters)}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._origins, self._thresholds = saved["origins"], np.array(saved["thresholds"])
        self._emitters = self._emitter.restored(saved["emitters"]) if "emitters" in saved else None
