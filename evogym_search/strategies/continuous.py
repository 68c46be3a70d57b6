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

# On a genome of the usual size these do about as well as random search, unless set as advised.
_WEAK = {
    "SimpleGA": "it moves every number by std in every child. Give strategy.std=0.1",
    "DiffusionEvolution": "its weights vanish in so many dimensions. Give"
    " +strategy.options.num_latent_dims=2, and +strategy.options.num_generations as in the run",
    "GESMR_GA": "it moves every number in every child. Try strategy=ga",
    "iAMaLGaM_Full": "its spread starts at 1 or more, whatever std is. Try CMA_ES",
}


class Evosax(Strategy):
    """The first generation is random. The search then starts from its best, or from all of it.

    A sample's parent is the best robot of the generation before.

    Args:
        algorithm: evosax's name for it.
        std: the first spread, where random genomes have 1.
        options, params: see `Algorithm`.
    """

    def __init__(
        self,
        *,
        algorithm: str,
        std: float = 0.5,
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
        name = self._algorithm.name
        is_mended = std <= 0.1 if name == "SimpleGA" else "num_latent_dims" in (options or {})
        if name in _WEAK and not is_mended:
            logging.getLogger("evogym_search").warning("%s is weak here: %s.", name, _WEAK[name])
        self._state: Any = None
        self._parent = -1
        self._asked: tuple[Generator, np.ndarray, Any]

    def ask(self, rng: Generator) -> Candidates:
        if self._state is None:
            self._asked = rng, np.zeros(0), None
            return self.founding(rng)
        vectors, state = self._algorithm.ask(rng, self._state)
        if not np.isfinite(vectors).all():
            raise ep.InputError(
                f"{self._algorithm.name} has diverged. Give it a smaller strategy.std or learning"
                " rate, or choose another algorithm."
            )
        self._asked = rng, vectors, state
        parents = [self._parent] * vectors.shape[1]
        return Candidates(self.space.from_vectors(vectors[0]), parents, "sample")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        if (best := scored.best(1)) is None:
            return  # there is nothing to learn from a generation in which all failed
        rng, vectors, state = self._asked
        self._parent = best.ids[0]
        if state is not None:
            self._state = self._algorithm.tell(rng, vectors, scored.fitness[None], state)
        elif self._algorithm.is_population_based:
            first = scored.take(np.argsort(-scored.fitness, kind="stable")[: self.population])
            start = self.space.to_vectors(first.genomes), losses_of(first.fitness, rng)
            self._state = self._algorithm.start(rng, *(array[None] for array in start))
        else:
            self._state = self._algorithm.start(rng, self.space.to_vectors(best.genomes))

    def save(self) -> dict[str, Any]:
        return {"state": trees.flatten(self._state), "parent": self._parent}

    def load(self, saved: dict[str, Any]) -> None:
        self._state = self._algorithm.restored(saved["state"]) if "state" in saved else None
        self._parent = saved["parent"]
