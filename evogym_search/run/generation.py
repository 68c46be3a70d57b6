"""One generation: the step that a search, its polish and train-controllers all repeat."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.evaluation import Evaluation
from evogym_search.experiment.assembly import Experiment
from evogym_search.experiment.seeds import Stream, generator
from evogym_search.genes import Values
from evogym_search.learners import Lesson
from evogym_search.run.budget import are_shortcuts_over, is_time_to_polish, learning_progress
from evogym_search.run.final import confirmed
from evogym_search.run.learning import learned_members, with_inheritance
from evogym_search.run.state import SearchState
from evogym_search.run.stopwatch import Stopwatch
from evogym_search.run.supervisor import Supervisor
from evogym_search.strategies import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.space import GenomeSpace

# (generation, bodies, params, whether to play the episodes in full). It may stop short of the last.
Evaluator = Callable[[int, np.ndarray, Values, bool], Evaluation]


class Generation(NamedTuple):
    asked: Candidates
    scored: Individuals
    measures: Evaluation
    phase: str  # search, polish or race
    lesson: Lesson | None

    @property
    def was_told(self) -> bool:
        """Not if the time ran out in it, unless it is the first: the strategy needs a start."""
        return (
            self.scored.size == trees.length(self.asked.genomes) or not self.scored.generations[0]
        )


def run_generation(
    experiment: Experiment,
    state: SearchState,
    evaluate: Evaluator,
    supervisor: Supervisor | None = None,
    watch: Stopwatch | None = None,
) -> Generation:
    """Ask, decode, learn, evaluate, tell, record. A learner needs the `supervisor`."""
    config, space, number = experiment.config, experiment.space, state.generations
    strategy, phase = _strategy_in_turn(experiment, state)
    lap = (watch or Stopwatch()).lap
    lap("recording")

    asked = _checked(strategy.ask(generator(config.seed, Stream.STRATEGY, number)), space)

    bodies = space.decode(asked.genomes)
    allowed = bodies * space.is_allowed(bodies)[:, None, None]  # an empty body is not simulated
    lap("strategy")

    params, lesson = asked.genomes["controller"], None
    if experiment.learner and experiment.race in (None, strategy):
        assert supervisor is not None
        rng = generator(config.seed, Stream.LEARNING, number)
        params = with_inheritance(experiment, state, asked)
        lesson = experiment.learner.learn(
            rng, allowed, params, supervisor.progress, supervisor.goes_on
        )
        params = lesson.params
        lap("learning")

    in_full = phase == "race" or are_shortcuts_over(config, state)
    measures = evaluate(number, allowed, params, in_full)
    played, measures = slice(len(measures.reward)), _for_all(bodies, measures)
    lap("physics")

    scored = state.numbered(asked.genomes | {"controller": params}, measures)
    generation = Generation(asked, *trees.take((scored, measures), played), phase, lesson)
    if generation.was_told:
        told = scored if phase == "race" else _without_learning(scored, space)
        strategy.tell(*jax.tree.map(np.copy, (told, measures)))  # which it may then alter
    lap("strategy")

    _record(experiment, state, strategy.members(), generation)
    return generation


def _for_all(bodies: np.ndarray, measures: Evaluation) -> Evaluation:
    """Those for whom the time ran out count as failures."""
    fitness = trees.padded(measures.fitness, len(bodies), -np.inf)
    return trees.padded(measures, len(bodies))._replace(bodies=bodies, fitness=fitness)


def _without_learning(scored: Individuals, space: GenomeSpace) -> Individuals:
    genes = space.controller_genes(scored.genomes["controller"])
    return scored._replace(genomes=scored.genomes | {"controller": genes})


def _record(
    experiment: Experiment, state: SearchState, members: Individuals | None, ended: Generation
) -> None:
    _, scored, measures, phase, lesson = ended
    if lesson:
        if state.learned is None:  # those that led without learning are not to be compared
            state.leaders = state.recent = state.last = None
        state.learned = learned_members(members, scored, state.learned)
    elif phase == "search":
        state.last = scored if members is None else None
        if experiment.race:
            experiment.race.watch(scored)
    state.rank(confirmed(experiment.scorer, scored), experiment.config.leader_count)
    state.record(scored, measures)
    if lesson:
        state.env_steps += lesson.steps
        state.episodes += int(np.sum(lesson.curve.get("episodes", 0)))


def _strategy_in_turn(experiment: Experiment, state: SearchState) -> tuple[Strategy, str]:
    if race := experiment.race:
        race.progress = learning_progress(experiment.config, state)
        if race.has_begun or race.progress >= 0 or experiment.founders_learned:
            race.progress = max(race.progress, 0)
            return race, "race"
    polisher = experiment.polisher
    if polisher and state.leaders and is_time_to_polish(experiment.config, state):
        # When the cases change, the leaders of all time are mostly those with the luckiest draws.
        polisher.pool = (experiment.scorer.cases_change and state.recent) or state.leaders
        return polisher, "polish"
    if polisher:
        polisher.tuner.best = None  # a longer budget takes a run back to searching
    return experiment.strategy, "search"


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
        not isinstance(asked.operators, str) and (len(asked.operators),) != count
    ):
        raise ep.InputError(f"`ask` gave {count[0]} genomes. Give as many parents and operators.")
    genomes = {
        part: {
            name: np.asarray(asked.genomes[part][name], like.dtype) for name, like in genes.items()
        }
        for part, genes in wanted.items()
    }
    return asked._replace(genomes=genomes)
