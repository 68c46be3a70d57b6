"""All that a search carries from one generation to the next, besides the strategy's own state."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.individuals import Individuals
from evogym_search.strategies.space import Genomes

_GROUPS = "leaders", "recent", "last", "learned"


def distinct(robots: Individuals, count: int) -> Individuals:
    """The first `count` that repeat neither an earlier one's genome, nor its body and fitness."""
    genes, seen, rows = trees.flatten(robots.genomes).values(), set[int](), []
    for row in range(robots.size):
        marks = {
            trees.fingerprint(*(values[row] for values in genes)),
            trees.fingerprint(robots.bodies[row], robots.fitness[row]),
        }
        if not marks & seen:
            rows.append(row)
            seen |= marks
        if len(rows) == count:
            break
    return robots.take(rows)


@dataclass
class SearchState:
    generations: int = 0  # ended so far; also the number of the next
    individuals: int = 0
    episodes: int = 0
    env_steps: int = 0
    seconds: float = 0.0
    leaders: Individuals | None = None  # the fittest few so far, the best first
    recent: Individuals | None = None  # the best of each of the latest generations
    last: Individuals | None = None  # the latest generation, if the strategy keeps no members
    learned: Individuals | None = None  # its members and those, with what they have learned
    body_changed_at: int = 0  # the generation since which the first leader has had its body
    lesson_seconds: float = 0.0  # that a generation which has not ended has taken
    idle_generations: int = 0  # in a row, that used none of any budget
    bodies_seen: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # sorted hashes

    @property
    def best_fitness(self) -> float:
        return -np.inf if self.leaders is None else float(self.leaders.fitness[0])

    @property
    def best_reward(self) -> float:
        return np.nan if self.leaders is None else float(self.leaders.reward[0])

    def numbered(self, genomes: Genomes, measures: Evaluation) -> Individuals:
        """The robots of the generation in hand, with the next ids."""
        ids = self.individuals + np.arange(len(measures.bodies))
        born = np.full(len(ids), self.generations)
        return Individuals(
            ids, born, genomes, measures.bodies, measures.objectives, measures.reward
        )

    def record(self, scored: Individuals, measures: Evaluation) -> None:
        is_simulated = measures.status != ep.Status.INVALID_BODY
        self._count_bodies(scored.bodies[is_simulated])
        self.generations += 1
        self.individuals += scored.size
        self.episodes += int(is_simulated.sum()) * len(measures.cases)
        self.env_steps += int(measures.steps.sum(dtype=np.int64))

    def rank(self, scored: Individuals | None, leader_count: int) -> None:
        """Lets robots of the generation in hand contend for the lead."""
        if (ranked := scored and scored.best(scored.size)) is None:
            return
        before, contenders = self.leaders, distinct(ranked, leader_count)
        pool = contenders if before is None else before.joined(contenders)
        self.leaders = distinct(pool.take(np.argsort(-pool.fitness, kind="stable")), leader_count)
        self.recent = distinct(ranked.take([0]).joined(self.recent), leader_count)
        if before is None or np.any(before.bodies[0] != self.leaders.bodies[0]):
            self.body_changed_at = self.generations

    def _count_bodies(self, bodies: np.ndarray) -> None:
        seen = self.bodies_seen
        marks = trees.distinct_fingerprints(bodies.astype(np.int8))
        places = np.searchsorted(seen, marks)
        is_new = places == np.searchsorted(seen, marks, side="right")
        self.bodies_seen = np.insert(seen, places[is_new], marks[is_new])

    @staticmethod
    def restored(saved: dict[str, Any]) -> "SearchState":
        known: dict[str, Any] = {name: Individuals.restored(saved.get(name)) for name in _GROUPS}
        known |= {f.name: int(saved[f.name]) for f in fields(SearchState) if f.type is int}
        known["lesson_seconds"] = float(saved.get("lesson_seconds", 0))
        return SearchState(
            **known, seconds=float(saved["seconds"]), bodies_seen=saved["bodies_seen"]
        )
