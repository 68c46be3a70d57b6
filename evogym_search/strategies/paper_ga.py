"""The genetic algorithm of the EvoGym paper (Bhatia et al. 2021)."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.untried import MOST_TRIES, UntriedBodies


class PaperGa(UntriedBodies):
    """Survivors keep their scores, and each is as likely as the next to be a child's parent.

    Args:
        survivor_share: at the start. It falls to 0 as the run's `max_bodies` is spent.
        fewest_survivors: however low that share is.
    """

    def __init__(
        self, *, survivor_share: float = 0.6, fewest_survivors: int = 2, **shared: Any
    ) -> None:
        super().__init__(**shared)
        check_number("strategy.survivor_share", survivor_share, 0, 1)
        check_number("strategy.fewest_survivors", fewest_survivors, 1, whole=True)
        self._share, self._fewest = survivor_share, fewest_survivors
        self._cells = self.space.genes["body"]["cells"]

    def _survivors(self) -> Individuals | None:
        budget = self._budget
        left = 1.0 if budget is None else (budget - len(self._tried) - 1) / max(budget - 1, 1)
        count = max(self._fewest, math.ceil(self.population * self._share * left))
        return self._members and self._members.best(min(count, max(1, self.population - 1)))

    def _attempted(self, rng: Generator, survivors: Individuals | None) -> tuple[int, np.ndarray]:
        """A parent, and grids of which the first valid one is its child."""
        if survivors is None:
            return -1, self._cells.sample(rng, self._attempts)
        parent = survivors.take([rng.integers(survivors.size)])
        chain = [parent.genomes["body"]["cells"]]
        for _ in range(self._attempts):
            chain.append(self._cells.mutate(rng, chain[-1], np.ones(1)))
        return parent.ids[0], np.concatenate(chain[1:])

    def ask(self, rng: Generator) -> Candidates:
        survivors = self._survivors()
        if survivors is None and self.space.founders is not None:
            return self.founding(rng)
        count = self._room(self.population - (survivors.size if survivors else 0))
        seen, found = {cells.tobytes() for cells in self._tried}, []
        for _ in range(count + MOST_TRIES):
            parent, attempts = self._attempted(rng, survivors)
            for cells in attempts[self._are_valid(attempts)][:1].astype(np.int8):
                if cells.tobytes() not in seen:
                    seen.add(cells.tobytes())
                    found.append((cells, parent))
            if len(found) == count:
                break
        if not found:
            raise self._none_is_left()
        children, parents = zip(*found, strict=True)
        return self._candidates(rng, children, parents, "body" if survivors else "random")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._note(self._survivors(), scored)
