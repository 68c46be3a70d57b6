"""The class under EvoSim, which takes objects one by one and gives world units."""

import json

import numpy as np
from evogym import get_full_connectivity
from evogym.simulator_cpp import Sim

sim = Sim()
sim.init(12, 8)
floor, body = np.full((1, 9), 5.0), np.array([[3.0, 1, 0], [4, 2, 3]])
sim.read_robot_from_array(body, get_full_connectivity(body), "bot", 2, 1)
sim.read_object_from_array(floor, get_full_connectivity(floor), "floor", 0, 0)
result = {"cells": sim.get_indices_of_actuators("bot").tolist()}
for _ in range(4):
    sim.set_action("bot", np.array([[0, 1.4], [3, 0.7], [5, 1.2]]))
    sim.step()
result["pos"] = sim.object_pos_at_time(sim.get_time(), "bot").tolist()
result["vel"] = sim.vel_at_time(3).tolist()
print(json.dumps(result))
