"""The strategy of most recipes: islands."""

from typing import Any

import numpy as np

from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.breeding import Breeding
from evogym_search.strategies.individuals import Individuals

_LEAST_ROBOTS = 16  # of a generation, for each island


class Islands(Breeding):
    """A body that leads early is seldom the best in the end, so several lines evolve apart.

    Every so often the worse half of the islands is given up, and the rest share its robots. When
    the cases change, survivors are scored again and again, and ranked by their mean less its
    standard error.

    Args:
        islands: at the start; fewer if the population has less than 16 robots for each.
        first_generation: its size, in populations. A line is seldom better than its founder allows.
        halve_every: generations.
        survivor_share: of each island's robots.
        body_mutation_share: the share of children with a mutated body.
        crossover_share: the share of children that take part of their grid from a second parent.
        late_share: the share of children that differ only from some step on, mostly a little before
            their parent's episode ended. It needs a controller with stages.
    """

    def __init__(
        self,
        *,
        islands: int = 8,
        first_generation: int = 12,
        halve_every: int = 15,
        survivor_share: float = 0.125,
        body_mutation_share: float = 0.4,
        crossover_share: float = 0.2,
        late_share: float = 0.6,
        **context: Any,
    ) -> None:
        from evogym_search.strategies.genetic import RacingIslands

        super().__init__(**context)
        check_number("strategy.islands", islands, 1, whole=True)
        check_number("strategy.halve_every", halve_every, 1, whole=True)
        check_number("strategy.survivor_share", survivor_share, 0, 0.5)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        check_number("strategy.crossover_share", crossover_share, 0, 1)
        check_number("strategy.late_share", late_share, 0, 1)
        check_number("strategy.first_generation", first_generation, 1, 1000, whole=True)
        self._first_generation = first_generation
        self._set_algorithm(
            RacingIslands,
            islands=max(1, min(islands, self.population // _LEAST_ROBOTS)),
            halve_every=halve_every,
            survivor_share=survivor_share,
            body_share=body_mutation_share,
            crossover_share=crossover_share,
            late_share=late_share,
        )

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        steps = measures.steps // max(len(measures.cases), 1)
        if self._select(scored, {"steps": steps}) is not None and self._survivors:
            means = -np.asarray(self._state.fitness, float)[: self._survivors.size, None]
            self._survivors = self._survivors._replace(objectives=means)

    def metrics(self) -> dict[str, float]:
        """`proven_fitness` is the best mean over three scores, or as many as any survivor has."""
        if self._survivors is None:
            return {"islands": 0, "proven_fitness": np.nan}
        homes, trials = self._notes["island"], self._notes["trials"]
        proven = self._survivors.fitness[trials >= min(3, trials.max())].max()
        return {"islands": len(np.unique(homes)), "proven_fitness": proven}

    def save(self) -> dict[str, Any]:
        if self._survivors is None:
            return {}
        age = int(self._state.generation_counter)
        return {"survivors": self._survivors, "records": self._notes, "age": age}

    def load(self, saved: dict[str, Any]) -> None:
        survivors = Individuals.restored(saved.get("survivors"))
        self._take_back(survivors, int(saved.get("age", 0)), **saved.get("records", {}))
