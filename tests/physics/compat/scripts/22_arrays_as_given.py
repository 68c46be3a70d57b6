"""Actions keep their own type, and an object goes on sharing the array that it was made from."""

import json

import numpy as np
from evogym import EvoSim, EvoWorld
from evogym.envs import StepsUp

body = np.array([[3, 3, 3, 3], [3, 1, 2, 4], [4, 0, 0, 4]])
action, answers = np.linspace(0.4, 1.8, 8), {}
for name, given in ("half", action.astype(np.float16)), ("list", list(action.astype(np.float32))):
    env = StepsUp(body)
    env.reset()
    answers[name] = [env.step(given)[0].tolist() for _ in range(3)][-1]
answers["unbounded"] = np.minimum(env.get_floor_obs("robot", ["ground"], 5, np.inf), 99).tolist()

world = EvoWorld()
world.add_from_array("robot", body, 3, 0)
body[0, 0] = 1
world.objects["robot"].get_structure()[1, 1] = 4
sim = EvoSim(world)
body[0, 1] = 1  # too late
answers["actuators"] = sim.get_actuator_indices("robot").tolist()
sim.translate_object(0.33, 0.2, "robot")
answers["angle"] = sim.object_orientation_at_time(0, "robot")

objects = world.objects
world.move_object("robot", 8, 2)
answers["moved"] = objects["robot"].get_pos()
print(json.dumps(answers))
