"""Robots that meet in one EvoSim, with unclipped actions, and objects moved by hand."""

import json

import numpy as np
from evogym import EvoSim, EvoWorld

world = EvoWorld()
world.add_from_array("floor", np.full((1, 14), 5), 0, 0)
world.add_from_array("zed", np.array([[3, 3, 1], [4, 0, 4]]), 1, 1)
world.add_from_array("abe", np.array([[4, 3], [3, 2]]), 4, 1, np.array([[0, 0, 1], [1, 2, 3]]))
world.add_from_array("hat", np.array([[2, 1, 2]]), 3, 3)
world.add_from_array("shelf", np.array([[5, 5]]), 9, 4)
sim = EvoSim(world)


def run(steps):
    for _ in range(steps):
        time = sim.get_time()
        sim.set_action("zed", np.array([[1.9, 1.7], [0.4, 1.0 + 0.1 * time]]))
        if time % 3 == 0:  # it holds in between
            sim.set_action("abe", 1.2 + 0.3 * np.sin(time + np.arange(3)))
        assert not sim.step()
    return sim.pos_at_time(sim.get_time()).tolist()


result = {"counts": [sim.get_dim_action_space(name) for name in ("abe", "zed")], "met": run(10)}
result["speeds"] = sim.vel_at_time(7)[:, :30].tolist()
sim.reset()
sim.step()
result["actions_outlast_a_reset"] = sim.object_pos_at_time(1, "zed").tolist()
sim.translate_object(0.6, 0.25, "hat")
result["thrown"] = run(3)
sim.translate_object(-0.03, 0.1, "shelf")
result["lifted"] = run(6)
result["shelf_before"] = sim.object_pos_at_time(2, "shelf").tolist()
sim.reset()
sim.translate_object(0.01, 0.002, "floor")
sim.reset()
result["moved_start"] = run(3)
try:
    sim.set_action("hat", np.ones(3))
except ValueError:
    result["hat"] = "is no robot"
print(json.dumps(result))
