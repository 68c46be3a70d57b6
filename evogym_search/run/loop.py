"""Generation after generation, with logs and checkpoints, until a budget is met."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from evogym_search.evaluation import Evaluation
from evogym_search.experiment.assembly import Experiment
from evogym_search.files.individuals import forget_controllers, keep_controllers
from evogym_search.files.logs import Logs
from evogym_search.files.summary import INTERRUPTED
from evogym_search.run import metrics
from evogym_search.run.budget import budget_met, shares_used
from evogym_search.run.checkpoints import save_checkpoint, strategy_was_told
from evogym_search.run.generation import Generation, run_generation
from evogym_search.run.progress import Progress
from evogym_search.run.sameness import SamenessWatch
from evogym_search.run.state import SearchState
from evogym_search.run.stopwatch import Stopwatch
from evogym_search.run.supervisor import GenerationInterruptedError, Supervisor


def _log_robots(experiment: Experiment, ended: Generation, logs: Logs, folder: Path) -> None:
    asked, scored, measures, _, lesson = ended
    if experiment.config.log_individuals:
        logs.add_individuals(metrics.individual_columns(asked, scored, measures))
    if lesson and lesson.curve:
        logs.add_learning(metrics.learning_columns(scored, lesson))
    keep_controllers(folder, scored, experiment.config.keep_controllers)


def search(
    experiment: Experiment,
    state: SearchState,
    folder: Path,
    evaluate: Callable[..., Evaluation],
    must_stop: Callable[[], bool],
) -> str:
    """Runs until a budget is met or a stop is asked for, and says which."""
    config, strategy = experiment.config, experiment.strategy
    reason = budget_met(config, state)
    clock_zero, saved_at = time.monotonic() - state.seconds - state.lesson_seconds, state.seconds
    watch, sameness = Stopwatch(learning=state.lesson_seconds), SamenessWatch(experiment)
    state.lesson_seconds = 0.0
    forget_controllers(folder, state.individuals)
    with (
        closing(Logs(folder, state.generations, config.tensorboard)) as logs,
        closing(Progress(config)) as progress,
    ):
        while reason is None:
            used = shares_used(config, state)
            supervisor = Supervisor(
                experiment, state, folder, logs, progress, must_stop, clock_zero
            )
            play = partial(evaluate, goes_on=supervisor.plays_on)
            try:
                ended = run_generation(experiment, state, play, supervisor, watch)
            except GenerationInterruptedError:
                return INTERRUPTED
            _log_robots(experiment, ended, logs, folder)
            watch.lap("recording")
            state.seconds = time.monotonic() - clock_zero
            is_idle = bool(used) and shares_used(config, state) == used
            state.idle_generations = (state.idle_generations + 1) * is_idle
            row = metrics.generation_row(state, ended.scored, ended.measures, ended.phase)
            row |= watch.taken()
            sameness.see(row, state.individuals)
            is_in_use = strategy_was_told(experiment, state)
            own = strategy.metrics() if is_in_use else {}
            logs.add_generation(row | {k: v for k, v in own.items() if k not in row})
            progress.show(state)
            reason = budget_met(config, state) or (INTERRUPTED if must_stop() else None)
            is_due = state.generations == 1 or state.seconds - saved_at >= config.checkpoint_seconds
            if reason or is_due:
                # So that no checkpoint is ever ahead of them.
                logs.sync(strategy.tables() if is_in_use else {})
                if ended.was_told:
                    save_checkpoint(folder, experiment, state)
                else:
                    supervisor.save_untold()
                saved_at = state.seconds
    return reason
