"""The generation loop: ask, evaluate, tell, log."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.genes import Values
from evogym_search.genome import GenomeSpace
from evogym_search.individuals import Candidates, Individuals
from evogym_search.run import metrics
from evogym_search.run.budget import (
    INTERRUPTED,
    are_shortcuts_over,
    budget_met,
    is_time_to_polish,
    shares_used,
)
from evogym_search.run.checkpoints import save_checkpoint
from evogym_search.run.experiment import Experiment
from evogym_search.run.logs import Logs, write_table
from evogym_search.run.progress import Progress
from evogym_search.run.state import SearchState
from evogym_search.seeds import Stream, generator
from evogym_search.strategies.tuner import Tuner

# (generation, bodies, params, whether to play the episodes in full)
Evaluator = Callable[[int, np.ndarray, Values, bool], Evaluation]


def _checked(asked: Candidates, space: GenomeSpace) -> Candidates:
    """In the types that the genes declare, so that no strategy's habits cause a compilation."""
    if not isinstance(asked, Candidates):
        raise ep.InputError(f"`ask` gave a {type(asked).__name__}. Give evogym_search.Candidates.")
    wanted = space.from_vectors(np.zeros((1, space.dimensions)))
    shapes = {name: like.shape[1:] for name, like in trees.flatten(wanted).items()}
    given = {name: np.shape(values) for name, values in trees.flatten(asked.genomes).items()}
    count = next(iter(given.values()), ())[:1]
    if given != {name: (*count, *shape) for name, shape in shapes.items()} or count in ((), (0,)):
        raise ep.InputError(
            f"`ask` gave genomes of shapes {given}. Give one or more, each of shapes {shapes}."
        )
    if (asked.parents is not None and (len(asked.parents),) != count) or (
        np.shape(asked.operators) not in ((), count)
    ):
        raise ep.InputError(f"`ask` gave {count[0]} genomes. Give as many parents and operators.")
    genomes = {
        part: {
            name: np.asarray(asked.genomes[part][name], like.dtype) for name, like in genes.items()
        }
        for part, genes in wanted.items()
    }
    return asked._replace(genomes=genomes)


def _polishing(
    polisher: Tuner, experiment: Experiment, state: SearchState, rng: Generator
) -> Candidates:
    if polisher.best is not None:
        return polisher.ask(rng, "polish")
    assert state.leaders is not None
    # When the cases change, the leaders of all time are mostly those with the luckiest draws.
    pool = state.recent if experiment.judge.cases_change and state.recent else state.leaders
    is_first = np.zeros(pool.size, bool)
    is_first[np.unique(pool.bodies, axis=0, return_index=True)[1]] = True
    chosen = pool.take(
        np.resize(np.argsort(~is_first, kind="stable"), experiment.config.polish.bodies)
    )
    return polisher.begin(rng, chosen.genomes, chosen.ids, "polish")


def run_generation(
    experiment: Experiment, state: SearchState, evaluate: Evaluator
) -> tuple[Candidates, Individuals, Evaluation, str]:
    """Advances `state` and the strategy. The last of what it gives is the phase."""
    config, space, strategy = experiment.config, experiment.space, experiment.strategy
    rng = generator(config.seed, Stream.STRATEGY, state.generations)
    polisher = experiment.polisher
    if polisher and not is_time_to_polish(config, state):
        polisher.best, polisher = None, None  # a longer budget takes a run back to searching
    asked = _polishing(polisher, experiment, state, rng) if polisher else strategy.ask(rng)
    asked = _checked(asked, space)

    bodies = space.decode(asked.genomes)
    allowed = bodies * space.is_allowed(bodies)[:, None, None]  # an empty body is not simulated
    in_full = are_shortcuts_over(config, state)
    measures = evaluate(state.generations, allowed, asked.genomes["controller"], in_full)
    measures = measures._replace(bodies=bodies)
    ids, generations = (
        state.individuals + np.arange(len(bodies)),
        np.full(len(bodies), state.generations),
    )
    scored = Individuals(
        ids, generations, asked.genomes, bodies, measures.objectives, measures.reward
    )
    is_simulated = measures.status != ep.Status.INVALID_BODY
    state.note(scored, is_simulated, max(config.champion.finalists, config.polish.bodies))
    if polisher:
        polisher.tell(scored)
    else:
        strategy.tell(scored, measures)
        state.last = scored if strategy.members() is None else None
    state.generations += 1
    state.individuals += scored.size
    state.episodes += int(is_simulated.sum()) * len(measures.cases)
    state.env_steps += int(measures.steps.sum(dtype=np.int64))
    return asked, scored, measures, "polish" if polisher else "search"


def search(
    experiment: Experiment,
    state: SearchState,
    folder: Path,
    evaluate: Evaluator,
    must_stop: Callable[[], bool],
) -> str:
    """Runs until a budget is met or a stop is asked for, and says which."""
    config, strategy = experiment.config, experiment.strategy
    reason = budget_met(config, state)
    clock_zero, saved_at = time.monotonic() - state.seconds, state.seconds
    with (
        closing(Logs(folder, state.generations, config.tensorboard)) as logs,
        closing(Progress(config)) as progress,
    ):
        while reason is None:
            used = shares_used(config, state)
            asked, scored, measures, phase = run_generation(experiment, state, evaluate)
            state.seconds = time.monotonic() - clock_zero
            is_idle = bool(used) and shares_used(config, state) == used
            state.idle_generations = (state.idle_generations + 1) * is_idle
            if config.log_individuals:
                logs.add_individuals(metrics.individual_columns(asked, scored, measures))
            row = metrics.generation_row(state, scored, measures, phase)
            logs.add_generation(row | {k: v for k, v in strategy.metrics().items() if k not in row})
            progress.show(state)
            reason = budget_met(config, state) or (INTERRUPTED if must_stop() else None)
            is_due = state.generations == 1 or state.seconds - saved_at >= config.checkpoint_seconds
            if reason or is_due:
                logs.sync()  # so that no checkpoint is ever ahead of the logs or the tables
                for name, columns in strategy.tables().items():
                    write_table(folder / f"{name}.csv", columns)
                save_checkpoint(folder, experiment, state)
                saved_at = state.seconds
    return reason
