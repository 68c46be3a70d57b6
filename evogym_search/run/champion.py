"""champion.npz: the best robot of a run, with all that is needed to replay it."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

import evogym_physics as ep
from evogym_search.run.archives import read_archive, write_archive

CHAMPION_VERSION = 1
CHAMPION_FILE = "champion.npz"

_AS_JSON = ("controller", "constants")
_AS_GROUP = {"params": "controller/", "task_memory": "task_memory/"}


@dataclass(frozen=True)
class Champion:
    """`body` and `connections` come first in the file, so that EvoGym's own scripts open it."""

    body: np.ndarray  # (H, W), top row first
    connections: np.ndarray  # (2, k)
    task: str
    reward: float  # EvoGym's return
    actions: np.ndarray  # (steps, actuators) float64, in EvoGym's order
    id: int  # its row in individuals.csv
    fitness: float
    held_out_reward: float  # in a random task, the mean over fresh draws; else NaN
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
    reward_name: str  # the run's `reward=`, or ""
    task_memory: dict[str, np.ndarray]  # what the task drew at the start
    constants: dict[str, Any]  # the fields of PhysicsConstants
    backend: str
    precision: str

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = {}
        for name, value in vars(self).items():
            if name in _AS_GROUP:
                arrays |= {_AS_GROUP[name] + key: array for key, array in value.items()}
            elif name == "world":
                arrays[name] = json.dumps(value.to_json_dict())
            else:
                arrays[name] = json.dumps(value) if name in _AS_JSON else value
        write_archive(Path(path), arrays, CHAMPION_VERSION)

    def render(self, path: str | Path, config: ep.RenderConfig | None = None) -> str:
        """Replays the stored actions in the stored world, into a .gif, .webp or .png."""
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
            info = ep.make(stage, self.body, self.connections).world_of().render_info
        assert info is not None
        config = config or ep.RenderConfig()
        step_time = self.constants["dt"] * ep.constants.PHYSICS_UPDATES_PER_STEP
        config = replace(config, sim_time_per_step=config.sim_time_per_step or step_time)
        return ep.save_animation(replay.positions[0, : replay.steps[0] + 1], info, path, config)


def _field(name: str, arrays: dict[str, np.ndarray], source: str) -> Any:
    if prefix := _AS_GROUP.get(name):
        return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
    array = arrays[name]
    if name == "world":
        return ep.EvoWorld.from_json_dict(json.loads(array.item()), source=source)
    if name in _AS_JSON:
        return json.loads(array.item())
    return array.item() if array.ndim == 0 else array


def load_champion(path: str | Path) -> Champion:
    """Reads a champion.npz, or the one in a run folder. It runs none of the run's code."""
    file = Path(path) / CHAMPION_FILE if Path(path).is_dir() else Path(path)
    arrays = read_archive(file, CHAMPION_VERSION)
    try:
        champion = Champion(**{f.name: _field(f.name, arrays, str(file)) for f in fields(Champion)})
        ep.check_body(champion.body, champion.connections, source=f"the body in {file}")
        ep.check_constants(ep.PhysicsConstants(**champion.constants))
        if ep.to_cell_actions(champion.body, champion.actions).shape[:-3] != (champion.steps,):
            raise ValueError("its actions and steps disagree")
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ep.InputError(
            f"{file} is not a usable champion: {cause.rstrip('.')}. Give a run's {CHAMPION_FILE}."
        ) from None
    return champion
