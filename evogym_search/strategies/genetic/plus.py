"""A (μ + λ) genetic algorithm with mutation only."""

from dataclasses import dataclass

from evogym_search.strategies.genetic.base import Genetic


@dataclass(unsafe_hash=True, kw_only=True)
class MuPlusLambda(Genetic):
    """The best of parents and children survive. `survivor_share` is μ over the population."""

    survivor_share: float = 0.25

    @property
    def places(self) -> int:
        return max(1, round(self.survivor_share * self.population))
