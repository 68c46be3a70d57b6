"""The generation loop: ask, evaluate, tell, log."""

import time
from contextlib import closing
from pathlib import Path

import jax
import numpy as np

from evogym_physics import InputError
from evogym_search.evaluation import Evaluation
from evogym_search.genome import Genome
from evogym_search.run.budget import budget_met, stop_requests
from evogym_search.run.champion import CHAMPION_FILE
from evogym_search.run.checkpoints import load_checkpoint, save_checkpoint
from evogym_search.run.experiment import Experiment
from evogym_search.run.logs import Logs
from evogym_search.run.progress import Progress
from evogym_search.run.state import Best, SearchState

INTERRUPTED = "interrupted"


def initial_state(experiment: Experiment) -> SearchState:
    strategy, zero = experiment.strategy, np.int64(0)
    nobody = Best(strategy.solution, np.int64(-1), zero, np.float64(-np.inf), np.float64(np.nan))
    state = strategy.init(jax.random.key(experiment.config.seed), strategy.default_params)
    return SearchState(zero, zero, zero, np.float64(0), state, nobody)


def _best_of(state: SearchState, genomes: Genome, evaluation: Evaluation) -> Best:
    place = int(np.argmax(evaluation.fitness))
    if evaluation.fitness[place] <= state.best.fitness:
        return state.best
    return Best(
        genome=jax.tree.map(lambda genes: np.asarray(genes)[place], genomes),
        id=state.episodes + place,
        generation=state.generations,
        fitness=np.float64(evaluation.fitness[place]),
        reward=np.float64(evaluation.reward[place]),
    )


def _generation(
    experiment: Experiment, state: SearchState, logs: Logs
) -> tuple[SearchState, Evaluation]:
    strategy, generation = experiment.strategy, int(state.generations)
    ask_key, episode_key, tell_key = experiment.keys(generation)
    genomes, asked = strategy.ask(ask_key, state.strategy, strategy.default_params)
    evaluation = experiment.evaluate(genomes, episode_key)
    losses = -evaluation.fitness  # evosax minimises
    told, _ = strategy.tell(tell_key, genomes, losses, asked, strategy.default_params)

    if experiment.config.log_individuals:
        operators = [strategy.operators[index] for index in np.asarray(asked.operators)]
        parents, bodies = np.asarray(asked.parents), experiment.bodies(genomes)
        logs.add_individuals(
            generation, int(state.episodes), parents, operators, bodies, evaluation
        )
    state = state._replace(
        generations=state.generations + 1,
        episodes=state.episodes + len(losses),
        env_steps=state.env_steps + evaluation.steps.sum(dtype=np.int64),
        strategy=told,
        best=_best_of(state, genomes, evaluation),
    )
    return state, evaluation


def restored_state(experiment: Experiment, folder: Path) -> SearchState:
    """The newest checkpoint's state, or the first. The logs are cut back to match."""
    state = initial_state(experiment)
    saved = load_checkpoint(folder / "checkpoints", state)
    if saved is None and (folder / CHAMPION_FILE).exists():
        raise InputError(
            f"{folder} has results but no checkpoints, and resuming would start it over."
            " Restore its checkpoints folder, or start a new run."
        )
    state = saved or state
    Logs(folder).rewind(int(state.generations))
    return state


def search(experiment: Experiment, state: SearchState, folder: Path) -> tuple[SearchState, str]:
    """Runs until a budget is met or a stop is asked for, and says which."""
    config, logs = experiment.config, Logs(folder)
    if reason := budget_met(config, state):
        return state, reason
    clock_zero, saved_at = time.monotonic() - state.seconds, state.seconds
    with stop_requests() as stop, closing(Progress(config)) as progress:
        while reason is None:
            state, evaluation = _generation(experiment, state, logs)
            state = state._replace(seconds=time.monotonic() - clock_zero)
            logs.add_generation(state, evaluation)
            progress.show(state)
            reason = budget_met(config, state) or (INTERRUPTED if stop.is_set() else None)
            if reason or state.seconds - saved_at >= config.checkpoint_seconds:
                logs.sync()  # so that no checkpoint is ever ahead of the logs
                save_checkpoint(folder / "checkpoints", state)
                saved_at = state.seconds
    return state, reason
