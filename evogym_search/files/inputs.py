"""What the files that a configuration names held. A run keeps a copy."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.config import Config
from evogym_search.files import names
from evogym_search.files.npz import read_tree, write_tree
from evogym_search.files.population import Population, load_population

INPUTS_VERSION = 1


class Robot(NamedTuple):
    body: np.ndarray
    connections: np.ndarray


class Inputs(NamedTuple):
    robot: Robot | None = None
    world: ep.EvoWorld | None = None
    founders: Population | None = None  # of `start_from`
    case_bodies: np.ndarray | None = None  # of `cases.bodies`

    @property
    def a_body(self) -> np.ndarray | None:
        """One of the user's, which sets the grid."""
        if self.robot is not None:
            return self.robot.body
        bodies = self.founders.bodies if self.founders else None
        bodies = bodies if self.case_bodies is None else self.case_bodies
        return None if bodies is None else bodies[0]

    def as_tree(self) -> dict[str, Any]:
        return self._asdict() | {
            "world": self.world and json.dumps(self.world.to_json_dict()),
            "founders": self.founders and self.founders.as_tree(),
        }

    def digest(self) -> str | None:
        arrays = {name: np.asarray(leaf) for name, leaf in trees.flatten(self.as_tree()).items()}
        digest = hashlib.sha256()
        for name, array in arrays.items():
            digest.update(f"{name}{array.shape}".encode() + array.tobytes())
        return digest.hexdigest() if arrays else None

    @staticmethod
    def from_tree(tree: dict[str, Any], source: Any) -> "Inputs":
        world = json.loads(str(tree["world"])) if "world" in tree else None
        return Inputs(
            Robot(**tree["robot"]) if "robot" in tree else None,
            world and ep.EvoWorld.from_json_dict(world, source=str(source)),
            Population.from_tree(tree["founders"], source) if "founders" in tree else None,
            tree.get("case_bodies"),
        )


def _valid_bodies(path: str) -> Population:
    population = load_population(path)
    if population.fitness is not None and np.isfinite(population.fitness).any():
        population = population.take(np.isfinite(population.fitness))
    for index, body in enumerate(population.bodies):
        ep.check_body(body, source=f"body {index} (counted from 0) in {path}")
    return population


def read_inputs(config: Config) -> Inputs:
    if config.robot and config.cases.bodies:
        raise ep.InputError("robot and cases.bodies both name the bodies to drive. Leave one out.")
    return Inputs(
        Robot(*ep.load_robot(config.robot)) if config.robot else None,
        ep.EvoWorld.from_json(config.world) if config.world else None,
        _valid_bodies(config.start_from) if config.start_from else None,
        _valid_bodies(config.cases.bodies).bodies if config.cases.bodies else None,
    )


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """A copy, so that the run can be resumed after the originals have moved or changed."""
    if not (folder / names.INPUTS).exists() and inputs.digest() is not None:
        write_tree(folder / names.INPUTS, inputs.as_tree(), INPUTS_VERSION)


def saved_inputs(folder: Path, config: Config) -> Inputs:
    if (path := folder / names.INPUTS).exists():
        return Inputs.from_tree(read_tree(path, INPUTS_VERSION), path)
    inputs = read_inputs(config)  # it needs none, or was killed before it had made its copy
    if inputs.digest() != config.inputs_sha256:
        raise ep.InputError(
            f"{folder} lacks {names.INPUTS}, and the files that it was made from have changed."
            " Restore it, or start a new run."
        )
    return inputs
