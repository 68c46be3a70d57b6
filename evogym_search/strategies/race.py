"""Successive halving (Jamieson and Talwalkar 2016) of the training of a search's best bodies."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals

_LEAST_DIFFERENCE = 0.2  # the share of cells in which any two entrants differ


class Race(Strategy):
    """It watches the search, and then takes its place. `population` is the number of entrants.

    Args:
        alone: the last share of the race, in which the winner trains alone.
        by_fitness: whether to rank by a generation's few episodes, and not by the mean return of
            the many in training. A user's own fitness needs that, and so does one policy for all.

    Attributes:
        progress: the share of the race's budget that is spent, which the run sets.
    """

    def __init__(self, *, alone: float, by_fitness: bool, **context: Any) -> None:
        super().__init__(**context)
        self._alone, self._by_fitness = alone, by_fitness
        self._entrants: Individuals | None = None  # the best first
        self.has_watched, self.has_begun, self.progress = False, False, 0.0

    def watch(self, scored: Individuals) -> None:
        """Keeps the best robots whose bodies are all unlike each other."""
        pool, self.has_watched = scored.joined(self._entrants), True
        if (ranked := pool.best(pool.size)) is None:
            return
        chosen, is_free = list[Any](), np.ones(ranked.size, bool)
        while is_free.any() and len(chosen) < self.population:
            chosen.append(row := np.argmax(is_free))
            is_free &= (ranked.bodies != ranked.bodies[row]).mean(axis=(1, 2)) >= _LEAST_DIFFERENCE
        self._entrants = ranked.take(chosen)

    def _places_left(self) -> int:
        """Each halving has an equal part of what comes before the winner is alone."""
        if self.progress >= 1 - self._alone:
            return 1
        halvings = math.ceil(math.log2(self.population)) * self.progress / (1 - self._alone)
        return math.ceil(self.population / 2 ** int(halvings))

    def ask(self, rng: Generator) -> Candidates:
        if self._entrants is None:
            return self.founding(rng)
        left = self._entrants.take(slice(self._places_left()))
        return Candidates(left.genomes, left.ids, "training")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        """`scored` comes with what was learned."""
        params = scored.genomes["controller"]
        returns = params["training_return"]
        merit = scored.fitness if self._by_fitness or np.isnan(returns).all() else returns
        genomes = scored.genomes | {"controller": self.space.controller_genes(params)}
        ranked = trees.take(scored._replace(genomes=genomes), np.argsort(-merit, kind="stable"))
        self._entrants, self.has_begun = ranked, True

    def save(self) -> dict[str, Any]:
        return {"entrants": self._entrants, "flags": np.array([self.has_watched, self.has_begun])}

    def load(self, saved: dict[str, Any]) -> None:
        self._entrants = Individuals.restored(saved.get("entrants"))
        self.has_watched, self.has_begun = saved["flags"].tolist()
