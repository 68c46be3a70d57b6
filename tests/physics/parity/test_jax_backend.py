"""Every task's scene against EvoGym's traces, on the JAX backend.

Rewards and observations do not depend on the backend, so only positions are compared.
"""

import pytest

import evogym_physics as ep
from physics.parity.comparison import check_positions
from physics.parity.positions import positions_of
from reference.traces import traces_of


def play_some(task_id):
    """One body at its own spawn, or all three for walls and a box; and every other start."""
    traces = traces_of(task_id)
    chosen = traces if task_id in ("Jumper-v0", "Carrier-v0") else traces[2:]
    return [(trace, *positions_of(trace, "jax")) for trace in chosen]


# test_walker.py has Walker-v0's.
@pytest.mark.parametrize("task_id", [task for task in ep.TASK_IDS if task != "Walker-v0"])
def test_positions_follow_evogym(task_id, in_background):
    for trace, positions, robot_points in in_background(play_some, task_id):
        check_positions(trace, positions, robot_points)
