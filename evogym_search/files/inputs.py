"""What the files that a configuration names held. A run keeps a copy."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.checks import check_pair
from evogym_search.config import Config
from evogym_search.files import names
from evogym_search.files.folder import load_settings
from evogym_search.files.npz import read_tree, write_tree
from evogym_search.files.population import Population
from evogym_search.files.sources import (
    Source,
    padded,
    picked,
    read_sources,
    stored_fitness,
    stored_ids,
    valid_robots,
)

INPUTS_VERSION = 2  # 1 had no sources: its founders were the robots of one, as they were there


class Robot(NamedTuple):
    body: np.ndarray
    connections: np.ndarray


class Inputs(NamedTuple):
    robot: Robot | None = None
    world: ep.EvoWorld | None = None
    founders: Population | None = None  # of `start_from`, on one grid
    case_bodies: np.ndarray | None = None  # of `cases.bodies`
    sources: tuple[Source, ...] = ()  # of the founders

    @property
    def a_body(self) -> np.ndarray | None:
        """One of the user's, which sets the grid."""
        if self.robot is not None:
            return self.robot.body
        bodies = self.founders.bodies if self.founders else None
        bodies = bodies if self.case_bodies is None else self.case_bodies
        return None if bodies is None else bodies[0]

    def as_tree(self) -> dict[str, Any]:
        def stored(source: Source) -> dict[str, Any]:
            robots = None if source.robots is self.founders else source.robots.as_tree()
            return source._asdict() | {"robots": robots}

        return self._asdict() | {
            "world": self.world and json.dumps(self.world.to_json_dict()),
            "founders": self.founders and self.founders.as_tree(),
            "sources": {str(index): stored(source) for index, source in enumerate(self.sources)},
        }

    def digest(self) -> str | None:
        """Of the contents, and not of where they were."""
        tree = self.as_tree()
        tree["sources"] = [source["robots"] for source in tree["sources"].values()]
        arrays = {name: np.asarray(leaf) for name, leaf in trees.flatten(tree).items()}
        digest = hashlib.sha256()
        for name, array in arrays.items():
            digest.update(f"{name}{array.shape}".encode() + array.tobytes())
        return digest.hexdigest() if arrays else None

    @staticmethod
    def from_tree(tree: dict[str, Any], source: Any) -> "Inputs":
        world = json.loads(str(tree["world"])) if "world" in tree else None
        founders = Population.from_tree(tree["founders"], source) if "founders" in tree else None
        sources = tuple(
            Source(
                Population.from_tree(saved["robots"], source) if "robots" in saved else founders,  # type: ignore[arg-type]
                str(saved["path"]),
                str(saved["task"]),
                saved["ids"],
                saved["fitness"],
            )
            for _, saved in sorted(tree.get("sources", {}).items(), key=lambda item: int(item[0]))
        )
        return Inputs(
            Robot(**tree["robot"]) if "robot" in tree else None,
            world and ep.EvoWorld.from_json_dict(world, source=str(source)),
            founders,
            tree.get("case_bodies"),
            sources,
        )


def left_margin(config: Config, old: Sequence[int], new: Sequence[int]) -> int:
    """A body keeps its place at the spawn on a wider grid, unless it must stay in the middle."""
    return (new[1] - old[1]) // 2 if config.body.get("symmetric") is True else 0


def _on_one_grid(config: Config, sources: list[Source]) -> Population:
    grids = [source.robots.bodies.shape[1:] for source in sources]
    grid = tuple(np.max(grids, axis=0))
    if config.body.get("grid") is not None and not (config.robot or config.cases.bodies):
        wanted = check_pair("body.grid", config.body["grid"], "[rows,columns]", 1, ep.MAX_BODY_SIDE)
        if min(np.subtract(wanted, grid)) < 0:
            raise ep.InputError(
                f"body.grid is {list(wanted)}, and the bodies to start from need"
                f" {list(map(int, grid))}. Leave body.grid out, or give a larger one."
            )
        grid = wanted
    if grids == [grid]:
        return sources[0].robots
    bodies = [s.robots.bodies for s in sources]
    return Population(
        np.concatenate([padded(b, grid, left_margin(config, b.shape[1:], grid)) for b in bodies])
    )


def read_inputs(config: Config) -> Inputs:
    if config.robot and config.cases.bodies:
        raise ep.InputError("robot and cases.bodies both name the bodies to drive. Leave one out.")
    sources = read_sources(config.start_from, config.run_dir) if config.start_from else []
    if config.founders.count and not sources:  # as in one arm of -m start_from=null,walkers
        logging.getLogger("evogym_search").warning("Without start_from, founders has no effect.")
    sources = picked(sources, config.founders.count, config.founders.pick)
    return Inputs(
        Robot(*ep.load_robot(config.robot)) if config.robot else None,
        ep.EvoWorld.from_json(config.world) if config.world else None,
        _on_one_grid(config, sources) if sources else None,
        valid_robots(config.cases.bodies).bodies if config.cases.bodies else None,
        tuple(sources),
    )


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """A copy, so that the run can be resumed after the originals have moved or changed."""
    if not (folder / names.INPUTS).exists() and inputs.digest() is not None:
        write_tree(folder / names.INPUTS, inputs.as_tree(), INPUTS_VERSION)


def _read_copy(path: Path, start_from: Any) -> Inputs:
    try:
        inputs = Inputs.from_tree(read_tree(path, INPUTS_VERSION), path)
        for source in inputs.sources:
            if not source.ids.shape == source.fitness.shape == source.robots.bodies.shape[:1]:
                raise TypeError
    except (AttributeError, KeyError, TypeError):
        raise ep.InputError(f"{path} is not what the run wrote. Restore it.") from None
    if start_from and inputs.founders and not inputs.sources:  # version 1
        robots = inputs.founders
        only = Source(robots, str(start_from), "", stored_ids(robots), stored_fitness(robots))
        return inputs._replace(sources=(only,))
    return inputs


def saved_sources(folder: Path) -> tuple[Source, ...]:
    start_from = load_settings(folder / names.CONFIG).get("start_from")
    if not (start_from or (folder / names.INPUTS).exists()):
        return ()
    return _read_copy(folder / names.INPUTS, start_from).sources


def saved_inputs(folder: Path, config: Config) -> Inputs:
    if (path := folder / names.INPUTS).exists():
        return _read_copy(path, config.start_from)
    inputs = read_inputs(config)  # it needs none, or was killed before it had made its copy
    if inputs.digest() != config.inputs_sha256:
        raise ep.InputError(
            f"{folder} lacks {names.INPUTS}, and the files that it was made from have changed."
            " Restore it, or start a new run."
        )
    return inputs
