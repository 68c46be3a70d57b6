"""The parts of a search, built from its configuration before anything is compiled or written."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from jax import Array

import evogym_physics as ep
from evogym_search.config import Config, physics_constants, render_config
from evogym_search.evaluation import Evaluation, evaluate
from evogym_search.genome import Genome, GenomeSpace
from evogym_search.strategies.ga import GeneticAlgorithm
from evogym_search.tasks import Inputs, body_grid, build_task


@dataclass(frozen=True)
class Experiment:
    config: Config
    task: ep.Task
    space: GenomeSpace
    strategy: GeneticAlgorithm
    constants: ep.PhysicsConstants
    render: ep.RenderConfig
    cut_connections: np.ndarray | None  # of a fixed robot that leaves some neighbours unlinked

    @property
    def backend(self) -> tuple[str, str]:
        """Its name, and why it was chosen."""
        return self.task.choose_backend(self.config.backend, self.constants)

    def keys(self, generation: int) -> tuple[Array, Array, Array]:
        """For `ask`, the episodes and `tell`. Derived, not carried, so that resuming is exact."""
        key = jax.random.fold_in(jax.random.key(self.config.seed), generation)
        ask, episodes, tell = jax.random.split(key, 3)
        return ask, episodes, tell

    def bodies(self, genomes: Genome) -> np.ndarray:
        return np.asarray(jax.vmap(self.space.body.decode)(genomes["body"]))

    def evaluate(self, genomes: Genome, key: Array, **options: Any) -> Evaluation:
        return evaluate(
            self.task,
            self.bodies(genomes),
            self.space.controller,
            genomes["controller"],
            key,
            finish_bonus=self.config.finish_bonus,
            connections=self.cut_connections,
            constants=self.constants,
            backend=self.config.backend,
            precision=self.config.precision,
            **{"guard": self.config.guard} | options,
        )


def _build(group: str, settings: dict[str, Any], **context: Any) -> Any:
    try:
        return instantiate(settings, _partial_=True, _convert_="all")(**context)
    except (InstantiationException, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise ep.InputError(f"{group}: {cause}. Check the settings under `{group}`.") from None


def build_experiment(config: Config, inputs: Inputs) -> Experiment:
    """Call it in the run's precision."""
    constants, render = physics_constants(config.physics), render_config(config.render)
    task, robot = build_task(config, inputs)
    task.choose_backend(config.backend, constants)  # refuses one that cannot run this
    grid = body_grid(config, task, robot)
    body = _build("body", config.body, grid=grid, robot=robot and robot.body)
    space = GenomeSpace(body, _build("controller", config.controller))
    strategy = _build("strategy", config.strategy, population_size=config.population, space=space)

    has_cuts = (
        robot is not None and robot.connections.size < ep.get_full_connectivity(robot.body).size
    )
    if has_cuts and body.evolves:
        raise ep.InputError(
            f"the robot in {config.robot or config.world} leaves some neighbours unlinked, which"
            " an evolving body cannot. Use body=fixed, or save it without its connections."
        )
    connections = robot.connections if robot and has_cuts else None
    return Experiment(config, task, space, strategy, constants, render, connections)
