"""Worlds and objects as an editor handles them: their attributes, files and refusals."""

import json
import tempfile
from pathlib import Path

import numpy as np
from evogym.sim import EvoSim
from evogym.utils import Pair, get_full_connectivity
from evogym.world import EvoWorld, WorldObject

BODY = np.array([[0, 1, 3], [2, 4, 2], [0, 0, 1]])
RECORD = {
    "indices": [12, 6, 7, 11],
    "types": [3, 1, 2, 4],
    "neighbors": {"7": [12, 6], "12": [7], "6": [11, 7], "11": [6, 12]},
}


def described(obj):
    return {
        "place": [obj.name, str(obj.pos), repr(obj.grid_size)],
        "grid": [obj.grid.tolist(), obj.get_structure().dtype.kind],
        "voxels": [list(cell) for cell in obj.voxels],
        "neighbors": [[str(cell), *map(str, others)] for cell, others in obj.neighbors.items()],
        "links": obj.get_connections().tolist(),
    }


def outcome(action):
    try:
        action()
    except (ValueError, TypeError, FileNotFoundError, IndexError) as error:
        kinds = ValueError, TypeError, FileNotFoundError, IndexError
        return next(kind.__name__ for kind in kinds if isinstance(error, kind))
    return "done"


result = {"array": described(WorldObject.from_array("a", BODY.astype(float)))}
backward = get_full_connectivity(BODY)[::-1, ::-1]
result["backward"] = described(WorldObject.from_array("b", BODY, backward))
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "robot.json")
    path.write_text(json.dumps({"grid_width": 5, "grid_height": 5, "objects": {"r": RECORD}}))
    result["file"] = described(WorldObject.from_json(str(path)))
    world = EvoWorld()
    world.add_from_json(str(path))
parsed = WorldObject()
parsed.load_from_parsed_json("p", RECORD, Pair(5, 5))
result["parsed"] = described(parsed)

mine = WorldObject.from_array("mine", BODY)
mine.set_pos(4, 0)
world.add_object(mine)
twin = mine.copy()
twin.rename("twin")
twin.translate(4, 1)
world.add_object(twin)
world.translate_object("r", -1, 2)
result["world"] = [world.grid.tolist(), list(world.grid_size), list(world.objects)]
result["holds_mine"] = world.objects["mine"] is mine
result["refusals"] = [
    outcome(lambda: world.add_object(mine)),
    outcome(lambda: world.add_from_array("over", BODY, 5, 0)),
    outcome(lambda: world.add_from_array("frame", np.array([[1, 0, 0]]), 3, 1)),
    outcome(lambda: world.add_from_array("nook", np.array([[1], [1]]), 8, 0)),
    outcome(lambda: world.remove_object("nobody")),
    outcome(lambda: mine.set_pos(-1, 0)),
    outcome(lambda: mine.set_pos(1.5, 0)),
    outcome(lambda: EvoWorld.from_json("no such file.json")),
    outcome(lambda: Pair(1, 2)[2]),
]

mine.grid[1, 0] = 3  # an edit after it was added still reaches the simulator
sim = EvoSim(world)
result["edited"] = sim.get_actuator_indices("mine").tolist()
result["points"] = sim.pos_at_time(0).tolist()
print(json.dumps(result))
