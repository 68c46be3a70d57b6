"""What passes between a strategy and the generation loop."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evogym_search import trees
from evogym_search.strategies.space import Genomes


class Candidates(NamedTuple):
    """What a strategy's `ask` gives. `parents` and `operators` go to individuals.csv."""

    genomes: Genomes
    parents: Any = None  # for each, an id or a list of ids; negative ones mean none
    operators: Sequence[str] | str = "new"  # how each was made


class Individuals(NamedTuple):
    """Evaluated robots: NumPy arrays with an entry for each."""

    ids: np.ndarray  # their rows in individuals.csv
    generations: np.ndarray
    genomes: Genomes
    bodies: np.ndarray  # (N, H, W)
    objectives: np.ndarray  # (N, objectives); larger is better; minus infinity if it failed
    reward: np.ndarray

    @property
    def fitness(self) -> np.ndarray:
        """The first objective."""
        return self.objectives[:, 0]

    @property
    def size(self) -> int:
        return len(self.ids)

    def take(self, rows: Any) -> "Individuals":
        return trees.take(self, rows)

    def joined(self, others: "Individuals | None") -> "Individuals":
        return self if others is None else trees.join(self, others)

    def again(self) -> Candidates:
        """For another evaluation, when the cases have changed."""
        return Candidates(self.genomes, self.ids, "survivor")

    def best(self, count: int) -> "Individuals | None":
        """The fittest first, and of equals the earlier. None if all have failed."""
        order = np.argsort(-self.fitness, kind="stable")[:count]
        order = order[np.isfinite(self.fitness[order])]
        return self.take(order) if len(order) else None

    @staticmethod
    def restored(saved: Mapping[str, Any] | None) -> "Individuals | None":
        """From the dict that a checkpoint turns them into."""
        if saved is None:
            return None
        return Individuals(**{**saved, "genomes": {"body": {}} | saved["genomes"]})
