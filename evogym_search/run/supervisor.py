"""Budgets, stops and checkpoints in the middle of a long generation."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from evogym_search.evaluation import slice_size
from evogym_search.experiment.assembly import Experiment
from evogym_search.files.logs import Logs
from evogym_search.run.budget import learning_progress, shares_used
from evogym_search.run.checkpoints import checkpoint_of, save_lesson
from evogym_search.run.progress import Progress
from evogym_search.run.state import SearchState


class GenerationInterruptedError(Exception):
    """A stop was asked for. What can be saved is, and the generation has not ended."""


class Supervisor:
    """Paces one generation's lesson and episodes. Make it before the strategy is asked."""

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
        self._logs, self._saved_at, self._has_learned = logs, time.monotonic(), False
        is_long = state.generations == 0 or 2 * experiment.config.population > slice_size()
        self._before = checkpoint_of(experiment, state) if experiment.learner or is_long else {}

    def _after(self, steps: int) -> SearchState:
        seconds = time.monotonic() - self._clock_zero
        return replace(self._state, seconds=seconds, env_steps=self._state.env_steps + steps)

    def progress(self, steps: int, share: float) -> float:
        return max(learning_progress(self._experiment.config, self._after(steps), share), 0)

    def goes_on(self, steps: int, share: float) -> bool:
        config, state, now = self._experiment.config, self._state, self._after(steps)
        self._has_learned = True
        self._progress.show(now, share)
        if any(shares_used(config, now).get(key, 0) >= 1 for key in ("max_minutes", "max_steps")):
            return False
        must_stop = self._must_stop()
        if must_stop or time.monotonic() - self._saved_at >= config.checkpoint_seconds:
            self._logs.sync({})  # so that no checkpoint is ever ahead of them
            save_lesson(self._folder, self._experiment, self._before, now.seconds - state.seconds)
            self._saved_at = time.monotonic()
        if must_stop:
            raise GenerationInterruptedError
        return True

    def save_untold(self) -> None:
        """The run as it is now, with the strategy as it was before it was asked."""
        now = self._before | {"state": dict(vars(self._state))}
        save_lesson(self._folder, self._experiment, now, 0.0)

    def plays_on(self) -> bool:
        """Whether time is left for more episodes. After a stop, the generation starts anew."""
        if self._has_learned or not self._before:  # what has been trained is always scored
            return True
        if self._must_stop():
            self._logs.sync({})
            save_lesson(self._folder, self._experiment, self._before, 0.0)
            raise GenerationInterruptedError
        return shares_used(self._experiment.config, self._after(0)).get("max_minutes", 0) < 1
