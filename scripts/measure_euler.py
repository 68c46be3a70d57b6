"""Counts the random bodies that each integrator carries through 0.3 s of Walker-v0, by dt."""

import numpy as np

import evogym_physics as ep
from oracle.workload import random_workload

BODIES, STEPS = 200, 100


def main() -> None:
    bodies, actions = random_workload(ep.get_task("Walker-v0"), BODIES, STEPS)
    print("| integrator | dt | sound episodes | median distance from RK4's final centre |")
    print("|---|--:|--:|--:|")
    reference = None
    for name, integrator, divisor in (("RK4", 0, 1), ("Euler", 1, 1), ("Euler", 1, 2)):
        constants = ep.evogym_physics_constants()._replace(integrator=integrator, dt=1e-4 / divisor)
        held = np.repeat(actions, divisor, axis=1)
        result = ep.evaluate_actions("Walker-v0", bodies, held, constants=constants)
        reference = reference or result
        is_sound = result.status == ep.Status.TIME_LIMIT
        apart = np.linalg.norm(result.final_centre - reference.final_centre, axis=1)[is_sound]
        distance = f"{np.median(apart):.2g}" if is_sound.any() else "-"
        print(f"| {name} | {constants.dt:g} | {is_sound.sum()} of {BODIES} | {distance} |")


if __name__ == "__main__":
    main()
