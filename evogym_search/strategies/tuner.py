"""Tunes the controllers of several bodies at once: a small evosax ES for each, under vmap."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search import genes, trees
from evogym_search.checks import check_number
from evogym_search.strategies.algorithms import plain_algorithm
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.space import Genomes


class Tuner:
    """Each round gives every body `samples` episodes. In the first, one has its given controller.

    Args:
        controller: the genes to tune.
        samples, algorithm, std: for each body's ES.
        key: the setting to blame in errors.

    Attributes:
        best: for each body, its best evaluation so far. None before the first round has ended.
        rounds: ended so far.
    """

    def __init__(
        self, controller: genes.Genes, samples: int, algorithm: str, std: float, key: str
    ) -> None:
        check_number(f"{key}.samples", samples, 4, 2**20, whole=True)
        self._genes, self.samples = controller, samples
        self._algorithm = plain_algorithm(
            algorithm, samples, genes.dimensions(controller), std, key
        )
        self._algorithm.refuse_populations(key)
        self.evosax_class = self._algorithm.kind
        self.best: Individuals | None = None
        self.rounds = 0

    def begin(
        self, rng: Generator, genomes: Genomes, parents: np.ndarray, operator: str
    ) -> Candidates:
        """The first round, in place of `ask`."""
        means = genes.to_vectors(self._genes, genomes["controller"], len(parents))
        self._state, self.best, self.rounds = self._algorithm.start(rng, means), None, 0
        return self._sampled(rng, genomes, parents, operator, means)

    def ask(self, rng: Generator, operator: str) -> Candidates:
        assert self.best is not None
        return self._sampled(rng, self.best.genomes, self.best.ids, operator)

    def _sampled(
        self,
        rng: Generator,
        genomes: Genomes,
        parents: np.ndarray,
        operator: str,
        given: np.ndarray | None = None,
    ) -> Candidates:
        vectors, state = self._algorithm.ask(rng, self._state)
        if given is not None:
            vectors = np.concatenate([given[:, None], vectors[:, 1:]], axis=1)
        self._asked = rng, vectors, state
        rows = np.repeat(np.arange(len(parents)), self.samples)
        params = genes.from_vectors(self._genes, vectors.reshape(len(rows), -1))
        return Candidates(
            {"body": trees.take(genomes["body"], rows), "controller": params},
            parents[rows],
            operator,
        )

    def tell(self, scored: Individuals) -> None:
        rng, vectors, state = self._asked
        fitness = scored.fitness.reshape(-1, self.samples)
        told = self._algorithm.tell(rng, vectors, fitness, state)
        self._state = trees.where(np.isfinite(fitness).any(axis=1), told, self._state)
        self.best, self.rounds = self.best_of(scored, self.best), self.rounds + 1

    def best_of(self, scored: Individuals, earlier: Individuals | None) -> Individuals:
        """For each body, the best of its samples, unless the earlier one is as good."""
        winners = scored.fitness.reshape(-1, self.samples).argmax(axis=1)
        best = scored.take(np.arange(len(winners)) * self.samples + winners)
        return trees.where(best.fitness > earlier.fitness, best, earlier) if earlier else best

    def save(self) -> dict[str, Any] | None:
        if self.best is None:
            return None
        return {"state": trees.flatten(self._state), "best": self.best, "rounds": self.rounds}

    def load(self, saved: dict[str, Any] | None) -> None:
        if saved is not None:
            self._state = self._algorithm.restored(saved["state"])
            self.best, self.rounds = Individuals.restored(saved["best"]), int(saved["rounds"])
