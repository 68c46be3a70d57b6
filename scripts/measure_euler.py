"""Counts the random bodies that each integrator carries through 0.3 s of Walker-v0, by dt."""

import numpy as np

import evogym_physics as ep
from oracle.workload import random_workload

BODIES, STEPS = 200, 100


def main() -> None:
    bodies, actions = random_workload(ep.get_task("Walker-v0"), BODIES, STEPS)
    print("| integrator | dt | ran to the end | folded (unstable) | blew up |")
    print("|---|--:|--:|--:|--:|")
    for name, integrator, divisor in (("RK4", 0, 1), ("Euler", 1, 1), ("Euler", 1, 2)):
        constants = ep.evogym_physics_constants()._replace(integrator=integrator, dt=1e-4 / divisor)
        held = np.repeat(actions, divisor, axis=1)
        result = ep.evaluate_actions("Walker-v0", bodies, held, constants=constants)
        endings = ep.Status.TIME_LIMIT, ep.Status.UNSTABLE, ep.Status.NON_FINITE
        counts = " | ".join(str(np.sum(result.status == ending)) for ending in endings)
        print(f"| {name} | {constants.dt:g} | {counts} |")


if __name__ == "__main__":
    main()
