"""The way between a Strategy's NumPy arrays and one of the evosax algorithms in `genetic`."""

from enum import IntEnum
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from numpy.random import Generator

from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.genes.dice import key_from
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.space import Genomes

if TYPE_CHECKING:
    from evogym_search.strategies.genetic.base import Genetic, Notes


class Operator(IntEnum):
    CONTROLLER = 0
    BODY = 1
    CROSSED_CONTROLLER = 2
    CROSSED_BODY = 3
    LATE = 4
    RANDOM = 5
    SURVIVOR = 6


_OPERATOR_NAMES = np.array(
    [
        *("controller", "body+controller", "crossover+controller", "crossover+body+controller"),
        *("late", "random", "survivor"),
    ],
    object,
)


class Breeding(Strategy):
    """The algorithm breeds and selects. This keeps who its survivors are, and saves them.

    Subclasses call `_set_algorithm`. It runs in float64, whatever the physics does.
    """

    _algorithm: "Genetic"
    _survivors: Individuals | None = None  # the preferred first
    _state: Any = None
    _first_generation = 1  # its size, in populations
    _asked_count = 0

    def _set_algorithm(self, kind: type["Genetic"], **settings: Any) -> None:
        settings = {"rescores": self.cases_change} | settings
        with jax.enable_x64(True):
            self._algorithm = kind(space=self.space, population=self.population, **settings)
        self.evosax_class = self.evosax_class or kind

    def sizes(self) -> tuple[int, int]:
        first = self._first_generation * self.population
        return max(first, self._algorithm.population_size), self._algorithm.places

    @property
    def _notes(self) -> "Notes":
        """The algorithm's, on each survivor."""
        assert self._survivors is not None
        return trees.take(self._state.notes, slice(self._survivors.size))

    def ask(self, rng: Generator) -> Candidates:
        survivors, algorithm = self._survivors, self._algorithm
        if survivors is None:
            return self.founding(rng, self._first_generation)
        if not self.space.is_jitted or type(self).children is not Strategy.children:
            return self._bred_in_numpy(rng, survivors)
        with jax.enable_x64(True):
            asked, self._state = algorithm.ask(key_from(rng), self._state, algorithm.default_params)
        return self._candidates(asked, survivors)

    def _candidates(self, asked: Genomes, survivors: Individuals) -> Candidates:
        again = np.arange(survivors.size * self._algorithm.rescores)
        places = np.vstack([self._state.parents, np.column_stack([again, np.full_like(again, -1)])])
        operators = np.append(self._state.operators, np.full_like(again, Operator.SURVIVOR))
        parents, self._asked_count = np.append(survivors.ids, -1)[places], len(places)
        return Candidates(
            trees.take(asked, slice(len(places))),  # without the empty places
            parents if parents[:, 1].max() >= 0 else parents[:, 0],
            _OPERATOR_NAMES[operators].tolist(),
        )

    def _bred_in_numpy(self, rng: Generator, survivors: Individuals) -> Candidates:
        """By `children`, which a user's subclass may have changed."""
        from evogym_search.strategies.genetic.base import Parents

        names, parents = list[str](), list[Any]()

        def vary(rng: Any, places: np.ndarray, genomes: Genomes) -> tuple[Genomes, np.ndarray]:
            chosen = survivors.take(places)._replace(genomes=genomes)
            made = self.children(rng, chosen, self._algorithm.body_share)
            names.extend(np.resize(made.operators, trees.length(made.genomes)).tolist())
            parents.extend([-1] * len(names) if made.parents is None else made.parents)
            return made.genomes, np.array(names) != "controller"

        brood = self._algorithm.breed(
            rng, Parents(survivors.genomes, self._notes, survivors.size), vary
        )
        self._state = self._state.replace(parents=brood.parents, operators=brood.operators)
        asked = self._candidates(trees.join(brood.genomes, survivors.genomes), survivors)
        all_names, all_parents = list(asked.operators), list(asked.parents)
        for row in np.flatnonzero(brood.operators <= Operator.BODY):
            all_names[row], all_parents[row] = names[row], parents[row]
        return Candidates(asked.genomes, all_parents, all_names)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._select(scored, {})

    def _select(self, scored: Individuals, traits: "Notes") -> np.ndarray | None:
        """Returns the survivors' rows among `scored` and the earlier ones; None if all failed."""
        if not np.isfinite(scored.fitness).any():
            return None
        algorithm, before, count = self._algorithm, self._survivors, scored.size
        if before and algorithm.rescores:  # a subclass's own `ask` may have left the survivors out
            count += algorithm.places - before.size * (count == self._asked_count)
        genomes, traits = trees.padded((scored.genomes, traits), count)
        losses = trees.padded(-scored.fitness, count, np.inf)
        told = key_from(np.random.default_rng(0)), genomes, losses  # selection draws nothing
        params = algorithm.default_params.replace(traits=traits)
        with jax.enable_x64(True):
            if before is None:
                self._state = algorithm.init(*told, params)
            else:
                self._state, _ = algorithm.tell(*told, self._state, params)
        rows, losses = jax.device_get((self._state.rows, self._state.fitness))
        rows = rows[np.isfinite(losses)]
        self._survivors = (scored if algorithm.rescores else scored.joined(before)).take(rows)
        return rows

    def _take_back(self, survivors: Individuals | None, age: int = 1, **notes: Any) -> None:
        """Rebuilds the algorithm's state from its survivors, as after `age` generations."""
        places = self._algorithm.places
        self._survivors = survivors = survivors and survivors.take(slice(places))
        if survivors is not None:
            genomes, notes = trees.padded((survivors.genomes, notes), places)
            losses = trees.padded(-survivors.fitness, places, np.inf)
            with jax.enable_x64(True):
                self._state = self._algorithm.holding(genomes, losses, notes, age)

    def members(self) -> Individuals | None:
        return self._survivors
