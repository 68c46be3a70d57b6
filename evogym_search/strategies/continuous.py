"""Any evosax algorithm, over body and controller as one vector."""

import logging
from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.algorithms import Algorithm, losses_of, plain_algorithm
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.margin import Margin

# On a genome of the usual size these do about as well as random search, unless set as advised.
_WEAK = {
    "SimpleGA": "it moves every number by std in every child. Give strategy.std=0.1",
    "GESMR_GA": "it moves every number in every child. Try strategy=ga",
}


class Evosax(Strategy):
    """The first generation is random. The search then starts from its best, or from all of it.

    A sample's parent is the best robot of the generation before.

    Args:
        algorithm: evosax's name for it.
        std: the first spread, where random genomes have 1.
        body_changes: see `Margin`. A population-based algorithm has no mean, and no use for it.
        options, params: see `Algorithm`.
    """

    def __init__(
        self,
        *,
        algorithm: str,
        std: float = 0.5,
        body_changes: float | str | None = None,
        options: dict[str, Any] | None = None,
        params: dict[str, Any] | None = None,
        **context: Any,
    ) -> None:
        super().__init__(**context)
        for name, given in (("options", options), ("params", params)):
            if not isinstance(given, dict | None):
                raise ep.InputError(f"strategy.{name} is {given!r}. Give settings by name.")
        basics = algorithm, self.population, self.space.dimensions, std
        self._algorithm = (
            Algorithm(*basics, options, params)
            if options or params
            else plain_algorithm(*basics, "strategy")
        )
        name, self.evosax_class = self._algorithm.name, self._algorithm.kind
        has_mean = not self._algorithm.is_population_based
        self._margin = Margin(self.space, body_changes if has_mean else None, self._algorithm)
        if name in _WEAK and not (name == "SimpleGA" and std <= 0.1):
            logging.getLogger("evogym_search").warning("%s is weak here: %s.", name, _WEAK[name])
        self._state: Any = None
        self._parent = -1
        self._asked: tuple[Generator, np.ndarray, Any]

    def ask(self, rng: Generator) -> Candidates:
        if self._state is None:
            self._asked = rng, np.zeros(0), None
            return self.founding(rng)
        vectors, state = self._algorithm.ask(rng, self._state)
        self._asked = rng, vectors, state
        genomes = self.space.from_vectors(self._margin.sampled(vectors, self._state)[0])
        return Candidates(genomes, np.full(vectors.shape[1], self._parent), "sample")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        if (best := scored.best(1)) is None:
            return  # there is nothing to learn from a generation in which all failed
        rng, vectors, state = self._asked
        self._parent = best.ids[0]
        if state is not None:
            told = self._algorithm.tell(rng, vectors, scored.fitness[None], state)
            self._state = self._margin.kept(told, self._state, vectors)
        elif self._algorithm.is_population_based:
            first = scored.take(np.argsort(-scored.fitness, kind="stable")[: self.population])
            start = self.space.to_vectors(first.genomes), losses_of(first.fitness, rng)
            self._state = self._algorithm.start(rng, *(array[None] for array in start))
        else:
            mean = self._margin.first(self.space.to_vectors(best.genomes))
            self._state = self._algorithm.start(rng, mean)

    def save(self) -> dict[str, Any]:
        return {"state": trees.flatten(self._state), "parent": self._parent}

    def load(self, saved: dict[str, Any]) -> None:
        self._state = self._algorithm.restored(saved["state"]) if "state" in saved else None
        self._parent = saved["parent"]
