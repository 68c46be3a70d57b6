"""The parts of a search, built from its configuration before anything is compiled or written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.bodies import BodyEncoding, FixedBody
from evogym_search.config import PACED_BUDGETS, Config, parse_schema
from evogym_search.config.building import build_part
from evogym_search.config.simulator import render_config
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.controllers.transfer import fits, is_same_kind
from evogym_search.experiment.founders import (
    Founder,
    founders_learned,
    settle_founders,
    start_from_robot,
)
from evogym_search.experiment.rehearsal import rehearse
from evogym_search.experiment.scoring import Scorer, build_scorer
from evogym_search.experiment.sizing import check_memory
from evogym_search.experiment.tasks import body_grid, build_task
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.files.population import Population
from evogym_search.genes import Genes, Values
from evogym_search.learners import Arena, Learner
from evogym_search.learners.settings import PpoSettings
from evogym_search.own_parts import check_overrides
from evogym_search.strategies import Strategy
from evogym_search.strategies.race import Race
from evogym_search.strategies.space import GenomeSpace
from evogym_search.strategies.tuner import Tuner
from evogym_search.strategies.tuning import Polish
from evogym_search.user_code import load_hook


@dataclass(frozen=True)
class Experiment:
    config: Config
    scorer: Scorer
    space: GenomeSpace
    strategy: Strategy
    polisher: Polish | None = None  # takes the strategy's place at the end
    render: ep.RenderConfig | None = None
    learner: Learner | None = None
    founders: Sequence[Founder] = ()  # what became of the robots of `start_from`
    race: Race | None = None  # takes the strategy's place, and only then do robots learn
    blank_policy: Values = field(default_factory=dict)  # what one robot has before it learns
    founders_learned: Values = field(default_factory=dict)  # if any of them has learned

    judge = property(lambda self: self.scorer)  # its released name


def inherited_params(config: Config, population: Population, genes: Genes) -> Values | None:
    """Its controllers, if it has any and they are wanted. They must be of this run's kind."""
    if not (population.params and config.inherit_controllers):
        return None
    theirs, ours = (population.controller or {}).get("_target_"), config.controller["_target_"]
    is_alike = is_same_kind(theirs, ours)
    if not (is_alike and fits(population.params, genes)):
        fault = "were made for other sizes or senses" if is_alike else f"are {theirs}, not {ours}"
        raise ep.InputError(
            f"the controllers that come with the given bodies {fault}. Choose the same controller,"
            " settings and task, or give inherit_controllers=false."
        )
    return population.params


def _body(config: Config, inputs: Inputs, task: ep.Task, robot: Robot | None) -> BodyEncoding:
    if inputs.case_bodies is not None:
        return FixedBody(robot=inputs.case_bodies[0], others=inputs.case_bodies)
    grid = body_grid(config, task, inputs._replace(robot=robot).a_body)
    body = build_part("body", config.body, grid=grid, robot=robot and robot.body)
    if not isinstance(body, BodyEncoding):
        raise ep.InputError("body._target_ must be a subclass of evogym_search.BodyEncoding.")
    return body


def _space(config: Config, inputs: Inputs, scorer: Scorer, robot: Robot | None) -> GenomeSpace:
    valid = load_hook("valid", config.valid, "body")
    body = _body(config, inputs, scorer.task, robot)
    space = GenomeSpace(body, scorer.controller, valid, config.patch_share, jit=config.jit_breeding)
    evolves = bool(space.genes["body"])
    if evolves and scorer.cut_connections is not None:
        raise ep.InputError(
            f"the robot in {config.robot or config.world} leaves some neighbours unlinked, which"
            " an evolving body cannot. Use body=fixed, or save it without its connections."
        )
    if not evolves and all(
        getattr(config, key) is None for key in (*PACED_BUDGETS, "target_reward")
    ):
        raise ep.InputError("max_bodies is never met by a fixed body. Set another budget too.")
    if robot and evolves and not inputs.sources:
        start_from_robot(space, robot.body)
    space.is_allowed(np.full((1, *space.body.grid), ep.H_ACT))
    rehearse(scorer, space)
    return space


def _strategy(config: Config, scorer: Scorer, space: GenomeSpace) -> Strategy:
    context: dict[str, Any] = {"space": space, "population": config.population}
    context |= {"cases_change": scorer.cases_change, "body_budget": config.max_bodies}
    strategy = build_part("strategy", config.strategy, **context)
    if not isinstance(strategy, Strategy):
        raise ep.InputError("strategy._target_ must be a subclass of evogym_search.Strategy.")
    check_overrides("strategy", strategy, Strategy, "ask", "tell", "save", "load")
    objectives = scorer.blank_evaluation(space.body.grid).objectives.shape[1]
    if objectives > 1 and not strategy.takes_objectives:
        raise ep.InputError(
            f"fitness gives {objectives} objectives, and this strategy ranks by one."
            " Use strategy=nsga2, or combine them into one number."
        )
    return strategy


def _learner(config: Config, scorer: Scorer, space: GenomeSpace) -> Learner:
    from evogym_search.learners.ppo import Ppo  # optax is slow to import

    settings = parse_schema(PpoSettings, config.learner, prefix="learner.")
    robots = config.race.bodies if config.race.share else config.population
    arena = Arena(
        scorer.task,
        scorer.controller,
        space.action_shape,
        robots,
        scorer.constants,
        config.backend,
        config.sink_limit,
        scorer.cut_connections,
        scorer.case_bodies,
        lambda bodies, params: scorer.evaluate(bodies, params, scorer.standard_cases()),
    )
    return Ppo(settings, arena)


def _learning(config: Config, scorer: Scorer, space: GenomeSpace) -> dict[str, Any]:
    """The fields of an Experiment that has a learner."""
    if not config.learner:
        return {}
    learner, race, policy = _learner(config, scorer, space), None, scorer.controller
    assert isinstance(policy, LearnedPolicy)
    if config.race.share:
        entrants = config.race.bodies if space.genes["body"] else 1
        if (inherit := config.learner["inherit"]) == "none":
            raise ep.InputError(
                "a race trains its bodies again and again, and with learner.inherit=none they would"
                " forget each time. Give learner.inherit=parent, or race.share=0."
            )
        by_fitness = bool(config.fitness) or inherit == "shared"
        race = Race(
            alone=config.race.alone, by_fitness=by_fitness, space=space, population=entrants
        )
    return {"learner": learner, "race": race, "blank_policy": policy.blank(space.action_shape)}


def build_experiment(config: Config, inputs: Inputs) -> Experiment:
    """Call it in the run's precision."""
    render = render_config(config.render)
    if config.tensorboard and find_spec("tensorboardX") is None:
        raise ep.InputError("tensorboard=true needs an extra. Install evogym-search[tensorboard].")
    task, robot = build_task(config, inputs)
    scorer = build_scorer(config, inputs, task, robot)
    space = _space(config, inputs, scorer, robot)
    learning = _learning(config, scorer, space)
    founders = settle_founders(config, inputs, space) if inputs.sources else []
    if founders:
        learning["founders_learned"] = founders_learned(config, inputs, space)
    polish, polisher = config.polish, None
    if polish.share > 0:
        samples = max(4, config.population // polish.bodies // 2 * 2)
        tuner = Tuner(space.genes["controller"], samples, polish.algorithm, polish.std, "polish")
        polisher = Polish(tuner, space=space, population=polish.bodies * samples)
    strategy = _strategy(config, scorer, space)
    check_memory(strategy, len(scorer.cases(0)))
    return Experiment(
        config, scorer, space, strategy, polisher, render, founders=founders, **learning
    )
