"""What every strategy is, and the simplest one."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.genes.dice import Rng
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.space import Genomes, GenomeSpace


def tournament_winners(rng: Rng, ranked: Any, count: int, size: int) -> Any:
    """`count` places in a list of `ranked`, best first: each the best of `size` drawn at random."""
    return rng.integers(ranked, size=(count, size)).min(axis=1)


def offspring(rng: Rng, space: GenomeSpace, parents: Genomes, share: float) -> tuple[Genomes, Any]:
    """Children with a mutated controller, and which of them, in this share, have a mutated body."""
    has_new_body = (rng.random(trees.length(parents)) < share) & bool(space.genes["body"])
    return space.mutate(rng, parents, has_new_body), has_new_body


class Strategy:
    """Plain Python: nothing in it is traced. It maximises.

    A run resumes exactly if all randomness comes from the generator that `ask` is given, and `save`
    holds all that `tell` changed.

    Args:
        space: draws, mutates and decodes genomes.
        population: how many robots a generation should have.
        cases_change: whether each generation faces other episodes, so that old scores go stale.
    """

    takes_objectives = False  # whether the fitness may be a vector
    evosax_class: type | None = None  # of the algorithm that it runs, for summary.json

    def __init__(self, *, space: GenomeSpace, population: int, cases_change: bool = False) -> None:
        self.space, self.population, self.cases_change = space, population, cases_change

    def ask(self, rng: Generator) -> Candidates:
        """The next generation, of any size."""
        raise NotImplementedError

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        """How it did, in the same order. A failed robot has a fitness of minus infinity."""
        raise NotImplementedError

    def save(self) -> dict[str, Any]:
        """Its state after `tell`: numbers, text, arrays, and dicts of these. None is left out."""
        raise NotImplementedError

    def load(self, saved: dict[str, Any]) -> None:
        """Takes back what `save` gave, with every number, text and list as an array."""
        raise NotImplementedError

    def metrics(self) -> dict[str, float]:
        """More columns for metrics.csv, always the same ones."""
        return {}

    def members(self) -> Individuals | None:
        """What population.npz holds. None stands for the last generation."""
        return None

    def tables(self) -> dict[str, dict[str, Any]]:
        """CSV files for the run folder, as {name: {column: values}}."""
        return {}

    def sizes(self) -> tuple[int, int]:
        """The most robots in a generation, and in a checkpoint, for the estimate of memory."""
        return self.population, self.population

    def founding(self, rng: Generator, times: int = 1) -> Candidates:
        operator = "random" if self.space.founders is None else "founder"
        return Candidates(self.space.first_generation(rng, times * self.population), None, operator)

    def children(self, rng: Generator, parents: Individuals, body_share: float) -> Candidates:
        """One for each parent, with a mutated controller, and in this share a mutated body too."""
        genomes, has_new_body = offspring(rng, self.space, parents.genomes, body_share)
        operators = np.where(has_new_body, "body+controller", "controller").tolist()
        return Candidates(genomes, parents.ids, operators)


class RandomSearch(Strategy):
    """New random robots in every generation: the baseline."""

    takes_objectives = True
    _has_begun = False

    def ask(self, rng: Generator) -> Candidates:
        if not self._has_begun:
            return self.founding(rng)
        return Candidates(self.space.sample(rng, self.population), None, "random")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._has_begun = True

    def save(self) -> dict[str, Any]:
        return {}

    def load(self, saved: dict[str, Any]) -> None:
        self._has_begun = True
