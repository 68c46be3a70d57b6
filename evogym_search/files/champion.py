"""champion.npz: the best robot of a run, with all that is needed to replay it."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.config import parse_config, trust
from evogym_search.controllers.player import Player
from evogym_search.files import names
from evogym_search.files.folder import missing_folder
from evogym_search.files.npz import MOST_PLAIN_BYTES, read_tree, write_tree
from evogym_search.files.policies import player_arrays

CHAMPION_VERSION = 1

_AS_JSON = ("held_out", "controller", "constants", "config")
_AS_GROUP = ("params", "task_memory", "reading")


@dataclass(frozen=True)
class Champion:
    """`body` and `connections` come first in the file, so that EvoGym's own scripts open it."""

    body: np.ndarray  # (H, W), top row first
    connections: np.ndarray  # (2, k)
    task: str
    reward: float  # EvoGym's return, in the standard episode
    actions: np.ndarray  # (steps, actuators) float64, in EvoGym's order
    id: int  # its row in individuals.csv
    generation: int
    fitness: float  # in the standard episode
    held_out: dict[str, Any]  # episodes, mean, std, worst, refused: of the reward on fresh starts
    steps: int
    status: int  # a Status
    finished: bool
    sink_depth: float
    final_centre: np.ndarray  # (2,)
    controller: dict[str, Any]  # its configuration
    params: dict[str, np.ndarray]  # the controller's
    world: ep.EvoWorld  # the terrain that it faced, without the robot
    spawn: np.ndarray  # (2,)
    max_steps: int
    item: str  # the object that the task follows, or ""
    task_memory: dict[str, np.ndarray]  # what the task drew at the start
    constants: dict[str, Any]  # the fields of PhysicsConstants
    backend: str
    precision: str
    config: dict[str, Any]  # the run's
    reading: dict[str, np.ndarray] = field(default_factory=dict)  # of observations, by a policy

    def save(self, path: str | Path) -> None:
        documents = {name: getattr(self, name) for name in _AS_JSON}
        documents["world"] = self.world.to_json_dict()
        texts = {name: json.dumps(document) for name, document in documents.items()}
        write_tree(Path(path), vars(self) | texts, CHAMPION_VERSION)

    def policy(self) -> Player:
        """A learned controller as a function from EvoGym's observation to its action.

        Call it once a step. It counts them, so `reset()` it whenever the environment is reset.
        """
        robot = self.body, self.connections, self.params
        return Player(player_arrays(self.controller, self.reading, *robot))

    def scene(self) -> ep.EvoWorld:
        """The world with the robot in it, named "robot" as in EvoGym's tasks."""
        world = self.world.copy()
        name = "champion" if "robot" in world.objects else "robot"
        x, y = self.spawn.tolist()
        world.add_from_array(name, self.body, x, y, self.connections)
        return world

    def render(self, path: str | Path, config: ep.RenderConfig | None = None) -> str:
        """Replays the stored actions in the stored world, into any file of `save_animation`."""
        stage = ep.Task(
            id=self.task,
            world=self.world,
            spawn=tuple(self.spawn.tolist()),
            max_steps=self.steps,
            reward=lambda before, after: jnp.zeros(()),
            item=self.item or None,
            allow_experimental_slopes=True,
        )
        replay = ep.evaluate_actions(
            stage,
            self.body[None],
            ep.to_cell_actions(self.body, self.actions)[None],
            connections=self.connections,
            constants=ep.PhysicsConstants(**self.constants),
            backend="jax" if self.backend == "jax" else "auto",
            precision=self.precision,
            record_positions=True,
        )
        with ep.use_precision(self.precision):
            info = ep.render_info_of(stage, self.body, self.connections)
        config = config or ep.RenderConfig()
        step_time = self.constants["dt"] * ep.constants.PHYSICS_UPDATES_PER_STEP
        config = replace(config, sim_time_per_step=config.sim_time_per_step or step_time)
        assert replay.positions is not None
        return ep.save_animation(replay.positions[0, : replay.steps[0] + 1], info, path, config)


def _field(name: str, kind: Any, arrays: dict[str, Any], source: str) -> Any:
    if name in _AS_GROUP:
        return trees.flatten(arrays.get(name, {}))
    array = arrays[name]
    if name == "world":
        return ep.EvoWorld.from_json_dict(json.loads(array.item()), source=source)
    if name in _AS_JSON:
        return dict(json.loads(array.item()))
    return array if kind is np.ndarray else kind(array.item())


def is_champion(path: Path) -> bool:
    """By the names of its arrays."""
    with (
        suppress(zipfile.BadZipFile, OSError, RuntimeError, ValueError),
        zipfile.ZipFile(path) as zipped,
    ):
        return {"actions.npy", "format_version.npy"} <= set(zipped.namelist())
    return False


def load_champion(path: str | Path) -> Champion:
    """Reads a champion.npz, or the one in a run folder. It runs none of the run's code."""
    file = Path(path) / names.CHAMPION if Path(path).is_dir() else Path(path)
    if not file.exists() and (file.parent / names.CONFIG).exists():
        raise ep.InputError(
            f"the run in {file.parent} has no champion yet: {file.name} is missing."
            " Resume it first."
        )
    if not Path(path).exists():
        raise ep.InputError(missing_folder(Path(path)))
    arrays = read_tree(file, CHAMPION_VERSION, MOST_PLAIN_BYTES)
    try:
        values = {f.name: _field(f.name, f.type, arrays, str(file)) for f in fields(Champion)}
        constants = ep.PhysicsConstants(**values["constants"])  # an older file has fewer
        values["constants"] = constants._asdict()
        champion = Champion(**values)
        ep.check_body(champion.body, champion.connections, source=f"the body in {file}")
        ep.check_constants(constants)
        trust.refuse_interpolation(champion.config, "its configuration")
        parse_config(champion.config)
        if ep.to_cell_actions(champion.body, champion.actions).shape[:-3] != (champion.steps,):
            raise ValueError("its actions and steps disagree")
    except (
        AttributeError,
        KeyError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ep.InputError(
            f"{file} is not a usable champion: {cause.rstrip('.')}. Give a run's {names.CHAMPION}."
        ) from None
    return champion
