"""Learning within a run: what a child inherits, and the budgets and checkpoints in mid-lesson."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from evogym_search import trees
from evogym_search.experiment.assembly import Experiment
from evogym_search.files.logs import Logs
from evogym_search.genes import Values
from evogym_search.run.budget import learning_progress, shares_used
from evogym_search.run.checkpoints import checkpoint_of, save_lesson
from evogym_search.run.progress import Progress
from evogym_search.run.state import SearchState
from evogym_search.strategies.individuals import Candidates, Individuals


class LessonInterruptedError(Exception):
    """A stop was asked for. The lesson is saved, and its generation has not ended."""


def with_inheritance(experiment: Experiment, state: SearchState, asked: Candidates) -> Values:
    """The controllers' genes, and what each one's first parent, or its founder, had learned."""
    genes, blank = asked.genomes["controller"], experiment.blank_policy
    count, founders = trees.length(genes), experiment.founders_learned
    learned, rows = trees.copies(blank, 1), np.zeros(count, int)
    if founders and np.all(np.equal(asked.operators, "founder")):
        learned, rows = founders, np.arange(count) % trees.length(founders)
    elif state.learned and asked.parents is not None:
        stored = state.learned.genomes["controller"]
        learned = trees.join(learned, {name: stored[name] for name in blank})
        places = {id_: place for place, id_ in enumerate(state.learned.ids.tolist(), start=1)}
        rows = np.array([places.get(np.append(ids, -1)[0], 0) for ids in asked.parents])
    return genes | trees.take(learned, rows)


def learned_members(
    members: Individuals | None, scored: Individuals, earlier: Individuals | None
) -> Individuals:
    """A strategy holds genes alone. These are its members, or the latest robots, in whole."""
    if members is None:
        return scored
    known = scored.joined(earlier)
    rows = np.isin(known.ids, members.ids)
    rows[: scored.size] = True  # it may keep parents that are not among its members
    return known.take(rows)


class Supervisor:
    """Paces one generation's lesson. Make it before the strategy is asked."""

    def __init__(
        self,
        experiment: Experiment,
        state: SearchState,
        folder: Path,
        logs: Logs,
        progress: Progress,
        must_stop: Callable[[], bool],
        clock_zero: float,
    ) -> None:
        self._experiment, self._state, self._folder = experiment, state, folder
        self._progress, self._must_stop, self._clock_zero = progress, must_stop, clock_zero
        self._logs, self._saved_at = logs, time.monotonic()
        self._before = checkpoint_of(experiment, state) if experiment.learner else {}

    def _after(self, steps: int) -> SearchState:
        seconds = time.monotonic() - self._clock_zero
        return replace(self._state, seconds=seconds, env_steps=self._state.env_steps + steps)

    def progress(self, steps: int, share: float) -> float:
        return max(learning_progress(self._experiment.config, self._after(steps), share), 0)

    def goes_on(self, steps: int, share: float) -> bool:
        config, state, now = self._experiment.config, self._state, self._after(steps)
        self._progress.show(now, share)
        if any(shares_used(config, now).get(key, 0) >= 1 for key in ("max_minutes", "max_steps")):
            return False
        must_stop = self._must_stop()
        if must_stop or time.monotonic() - self._saved_at >= config.checkpoint_seconds:
            self._logs.sync({})  # so that no checkpoint is ever ahead of them
            save_lesson(self._folder, self._experiment, self._before, now.seconds - state.seconds)
            self._saved_at = time.monotonic()
        if must_stop:
            raise LessonInterruptedError
        return True
