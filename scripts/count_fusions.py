"""Counts the fusions that XLA makes of the JAX backend's substep, stage by stage.

A fusion is one kernel: a launch on a GPU, and some 20 ms of compiling on a CPU. Each is counted
once, however often an inner loop runs it. The counts are those of the device that JAX is using.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.instance import assemble
from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP
from evogym_physics.engine.plan import Plan
from oracle.workload import positive

SEARCH = "candidates"  # it sits in the substep's loop, but runs about once a control step
STAGES = ("contact", "instability", "rest_lengths", "rk4", "length_limit", "rigid_limit")

_COMPUTATION = re.compile(r"^(?:ENTRY )?%(\S+) [^\n]*\{\n(.*?)^\}", re.DOTALL | re.MULTILINE)
_CONTROL_FLOW = re.compile(r" (?:while|conditional|call)\(.*?\)(.*)")
_STAGE = re.compile(rf'op_name="[^"]*?\b({"|".join((SEARCH, *STAGES))})\b')


def compiled_step(task: ep.Task, bodies: int) -> str:
    """The optimised HLO of one control step, for a batch of different bodies."""

    def plan_for(body: jax.Array) -> Plan:
        robot = dense_mesh(body, ep.precompute_grid(*task.grid), *task.spawn)
        w = assemble(robot, jax.tree.map(lambda table: table[0], task.layouts.scenery))
        tables = w.topology, w.constants, w.collision_data, w.static_collider_data
        return ep.make_plan(w.sim_state, *tables, backend="jax")

    def step(plan: Plan) -> tuple[ep.Motion, ep.StepReport]:
        motion = ep.Motion.of(plan.state, plan.constants)
        return ep.step(plan, motion, plan.state.spring_rest_length_goal)

    # As in a population, the bodies share the constants and the static terrain.
    axes = Plan(0, 0, None, 0, None, 0)  # type: ignore[arg-type]
    grids = np.zeros((bodies, *task.grid), np.int32)
    plans = jax.eval_shape(jax.vmap(plan_for, out_axes=axes), grids)
    return jax.jit(jax.vmap(step, in_axes=(axes,))).lower(plans).compile().as_text() or ""


def fusions_under(line: str, computations: dict[str, str], stage: str = "other") -> Iterator[str]:
    """The stage of each fusion that this instruction is, or runs."""
    if named := _STAGE.search(line):
        stage = named[1]
    if " fusion(" in line:
        yield stage
    elif control_flow := _CONTROL_FLOW.search(line):
        for callee in re.findall(r"%([\w.-]+)", control_flow[1]):
            for inner in computations.get(callee, "").splitlines():
                yield from fusions_under(inner, computations, stage)


def count_by_stage(hlo: str) -> Counter[str]:
    computations = dict(_COMPUTATION.findall(hlo))
    trip_count = f'"known_trip_count":{{"n":"{PHYSICS_UPDATES_PER_STEP}"}}'
    loops = [line for line in hlo.splitlines() if trip_count in line]
    if not loops:
        raise SystemExit("The substep's loop is not in the HLO: this XLA prints loops differently.")
    return max((Counter(fusions_under(loop, computations)) for loop in loops), key=Counter.total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="Walker-v0", choices=ep.TASK_IDS, metavar="ID")
    parser.add_argument("--bodies", type=positive, default=16)
    parser.add_argument("--precision", default="auto", choices=("auto", "float32", "float64"))
    options = parser.parse_args()
    with ep.use_precision(options.precision):
        hlo = compiled_step(ep.get_task(options.task), options.bodies)

    counts = count_by_stage(hlo)
    rows = {stage: counts[stage] for stage in (*STAGES, "other")}
    rows["a substep"] = sum(rows.values())
    rows["a search for candidates"] = counts[SEARCH]
    rows["the whole control step"] = hlo.count(" fusion(")
    print(f"Fusions on {jax.default_backend()}, with JAX {jax.__version__}:")
    for name, count in rows.items():
        print(f"  {name:<24}{count:>5}")


if __name__ == "__main__":
    main()
