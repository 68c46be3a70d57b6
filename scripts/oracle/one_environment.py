"""An EvoGym script that times `gym.make` and `step`, for benchmark_scripts.py.

Arguments: the module to use as `gym`, a task id, and a file of bodies and actions.
"""

import importlib
import json
import sys
import time

import evogym.envs  # noqa: F401
import numpy as np

gym, task, workload = importlib.import_module(sys.argv[1]), sys.argv[2], np.load(sys.argv[3])
making, stepping, steps = [], [], 0
for body, cell_actions in zip(workload["bodies"], workload["actions"], strict=True):
    actions = list(np.ascontiguousarray(cell_actions[:, np.isin(body, (3, 4))]))
    began = time.perf_counter()
    env = gym.make(task, body=body)
    env.reset()
    making.append(time.perf_counter() - began)
    began = time.perf_counter()
    for action in actions:
        steps += 1
        if env.step(action)[2]:
            break
    stepping.append(time.perf_counter() - began)
    env.close()
print(json.dumps({"making": making, "stepping": stepping, "steps": steps}))
