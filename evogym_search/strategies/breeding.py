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

    Subclasses set `_algorithm`.
    """

    _algorithm: "Genetic"
    _survivors: Individuals | None = None  # the preferred first
    _state: Any = None

    @property
    def evosax_class(self) -> type:  # type: ignore[override]
        return type(self._algorithm)

    def _shared_settings(self) -> dict[str, Any]:
        return {"space": self.space, "population": self.population, "rescores": self.cases_change}

    @property
    def _notes(self) -> "Notes":
        """The algorithm's, on each survivor."""
        assert self._survivors is not None
        return trees.take(self._state.notes, slice(self._survivors.size))

    def ask(self, rng: Generator) -> Candidates:
        survivors, algorithm = self._survivors, self._algorithm
        if survivors is None:
            return self.founding(rng)
        if self.space.is_jitted and type(self).children is Strategy.children:
            asked, self._state = algorithm.ask(key_from(rng), self._state, algorithm.default_params)
        else:
            asked = self._bred_in_numpy(rng, survivors)
        again = np.arange(survivors.size * algorithm.rescores)
        places = np.vstack([self._state.parents, np.column_stack([again, np.full_like(again, -1)])])
        operators = np.append(self._state.operators, np.full_like(again, Operator.SURVIVOR))
        parents = np.append(survivors.ids, -1)[places]
        return Candidates(
            trees.take(asked, slice(len(places))),  # without the empty places
            parents if parents[:, 1].max() >= 0 else parents[:, 0],
            _OPERATOR_NAMES[operators].tolist(),
        )

    def _bred_in_numpy(self, rng: Generator, survivors: Individuals) -> Genomes:
        from evogym_search.strategies.genetic.base import Parents

        def vary(rng: Any, places: np.ndarray, genomes: Genomes) -> tuple[Genomes, np.ndarray]:
            parents = survivors.take(places)._replace(genomes=genomes)
            children = self.children(rng, parents, self._algorithm.body_share)
            return children.genomes, np.resize(children.operators, len(places)) != "controller"

        parents = Parents(survivors.genomes, self._notes, survivors.size)
        brood = self._algorithm.breed(rng, parents, vary)
        self._state = self._state.replace(parents=brood.parents, operators=brood.operators)
        if self._algorithm.rescores:
            return trees.join(brood.genomes, survivors.genomes)
        return brood.genomes

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._select(scored, {})

    def _select(self, scored: Individuals, traits: "Notes") -> np.ndarray | None:
        """Returns the survivors' rows among `scored` and the earlier ones; None if all failed."""
        if not np.isfinite(scored.fitness).any():
            return None
        algorithm, before = self._algorithm, self._survivors
        count = scored.size + (
            algorithm.places - before.size if before and algorithm.rescores else 0
        )
        genomes, traits = trees.padded((scored.genomes, traits), count)
        losses = trees.padded(-scored.fitness, count, np.inf)
        told = key_from(np.random.default_rng(0)), genomes, losses  # selection draws nothing
        params = algorithm.default_params.replace(traits=traits)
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
            self._state = self._algorithm.holding(genomes, losses, notes, age)

    def members(self) -> Individuals | None:
        return self._survivors
