"""Noticing that a search's bodies have stopped varying."""

import logging
from collections import deque
from typing import Any

from evogym_search.experiment.assembly import Experiment

_GENERATIONS = 10
_LEAST_DIVERSITY = 0.01  # one cell in a hundred
_LEAST_NEW_SHARE = 0.02  # of the robots, those with a body that the run has not seen


class SamenessWatch:
    """Warns once, unless the body is meant to stay as it is."""

    def __init__(self, experiment: Experiment) -> None:
        settings = experiment.config.strategy
        is_meant = 0 in (settings.get("body_changes"), settings.get("body_mutation_share"))
        self._is_on = bool(experiment.space.genes["body"]) and not is_meant
        self._latest: deque[tuple[float, int, int]] = deque(maxlen=_GENERATIONS)
        self._remedy = "Have the strategy mutate bodies, and check body.mutation_rate and `valid`."
        if "body_mutation_share" in settings:
            self._remedy = "Raise strategy.body_mutation_share or body.mutation_rate."
        elif "algorithm" in settings:
            self._remedy = (
                "In a new run, give body=direct and a larger strategy.body_changes, such as 2,"
                " or choose strategy=islands."
            )

    def see(self, row: dict[str, Any], robots: int) -> None:
        """A row of metrics.csv, and how many robots the run has had."""
        if not self._is_on or row["phase"] != "search":
            return
        self._latest.append((row["body_diversity"], row["distinct_bodies"], robots))
        diversity, bodies, counts = zip(*self._latest, strict=True)
        is_stale = bodies[-1] - bodies[0] < _LEAST_NEW_SHARE * (counts[-1] - counts[0])
        if len(diversity) == _GENERATIONS and max(diversity) < _LEAST_DIVERSITY and is_stale:
            self._is_on = False
            logging.getLogger("evogym_search").warning(
                "The bodies have stopped varying by generation %d, so only controllers evolve. %s",
                row["generation"],
                self._remedy,
            )
