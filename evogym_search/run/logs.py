"""metrics.csv and individuals.csv."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.evaluation import Evaluation
from evogym_search.run.state import SearchState

METRICS_FILE = "metrics.csv"
METRICS = (
    "generation",
    "episodes",
    "env_steps",
    "seconds",
    "best_fitness",
    "mean_fitness",
    "best_reward",
)
INDIVIDUALS = (
    "id",
    "parents",
    "generation",
    "operator",
    "body",
    "reward",
    "fitness",
    "status",
    "steps",
)


def body_text(body: np.ndarray) -> str:
    """Rows from the top, as "|03330|12421|". The bars keep a spreadsheet from reading a number."""
    return "|" + "|".join("".join(map(str, row)) for row in body.tolist()) + "|"


class Logs:
    def __init__(self, folder: Path) -> None:
        self._metrics, self._individuals = folder / METRICS_FILE, folder / "individuals.csv"
        self._headers = {self._metrics: METRICS, self._individuals: INDIVIDUALS}

    def sync(self) -> None:
        for path in filter(Path.exists, self._headers):
            with path.open("ab") as stream:
                os.fsync(stream.fileno())

    def rewind(self, generations: int) -> None:
        """Drops the rows of later generations, which are about to be run again."""
        for path, header in self._headers.items():
            if path.exists():
                _keep_generations(path, header, generations)

    def add_generation(self, state: SearchState, evaluation: Evaluation) -> None:
        scored = evaluation.fitness[np.isfinite(evaluation.fitness)]
        mean = scored.mean() if len(scored) else np.nan
        counts = state.generations - 1, state.episodes, state.env_steps, round(state.seconds, 3)
        _append(self._metrics, METRICS, [(*counts, state.best.fitness, mean, state.best.reward)])

    def add_individuals(
        self,
        generation: int,
        first_id: int,
        parents: np.ndarray,
        operators: Sequence[str],
        bodies: np.ndarray,
        evaluation: Evaluation,
    ) -> None:
        rows = (
            (
                first_id + i,
                parents[i] if parents[i] >= 0 else "",
                generation,
                operators[i],
                body_text(bodies[i]),
                evaluation.reward[i],
                evaluation.fitness[i],
                ep.Status(evaluation.status[i]).name.lower(),
                evaluation.steps[i],
            )
            for i in range(len(bodies))
        )
        _append(self._individuals, INDIVIDUALS, rows)


def _keep_generations(path: Path, header: Sequence[str], generations: int) -> None:
    with (
        ep.storage.replacing(path) as kept,
        path.open(newline="", encoding="utf-8-sig", errors="replace") as stream,
    ):
        rows = csv.reader(stream)
        if next(rows, list(header)) != list(header):
            raise ep.InputError(f"the columns of {path} were changed. Restore it, or move it away.")
        kept.write(",".join(header).encode() + b"\n")
        for row in rows:
            is_whole = len(row) == len(header)  # a kill can cut the last one short
            generation = row[header.index("generation")] if is_whole else ""
            if generation.isdecimal() and int(generation) < generations:
                kept.write(",".join(row).encode() + b"\n")


def _append(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("a", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        if stream.tell() == 0:
            writer.writerow(header)
        writer.writerows(rows)
