"""EvoGym's folder of world files, written from our own description of its terrain."""

import shutil
import tempfile
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path

import numpy as np

from evogym_physics import RIGID, TASK_IDS, WorldObject
from evogym_physics.tasks.scenes import load_scene

_SHAPE_TASKS = "AreaMaximizer-v0", "AreaMinimizer-v0", "WingspanMazimizer-v0", "HeightMaximizer-v0"


@cache
def _folder() -> str:
    worlds = {name: load_scene(name) for name in TASK_IDS if name not in _SHAPE_TASKS}
    worlds["ShapeChange"] = load_scene(_SHAPE_TASKS[0])
    # These two tasks put their scenes together from parts.
    worlds["Traverser-v0"] = worlds["Traverser-v0"].objects["ground"].to_world()
    catcher = worlds.pop("Catcher-v0").objects
    for file_name, part in ("package", "package"), ("peg", "peg1"):
        worlds[file_name] = WorldObject("peg", catcher[part].get_structure()).to_world()
    for side in 1, 2, 3:
        block = WorldObject(f"new_object_{side}", np.full((side, side), RIGID))
        worlds[f"rigid_{side}x{side}"] = block.to_world()

    folder = tempfile.mkdtemp(prefix="evogym_sim_files_")
    # Unlike atexit, this runs in a pool's workers too, and only in the process that asked.
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=-100)
    for name, world in worlds.items():
        world.to_json(Path(folder, f"{name}.json"))
    return folder


class DataPath:
    """A class attribute that writes the files when it is first read."""

    def __get__(self, instance: object, owner: type | None = None) -> str:
        return _folder()
