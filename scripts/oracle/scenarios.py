"""The episodes and poses that the reference traces record."""

import itertools
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import evogym_physics as ep
from oracle.client import Job

STEPS = 50
BODIES_A_TASK = 3
WALKER_BODIES = 24

# A robot near its own spawn meets little, so these start elsewhere: a spawn cell, or Job fields.
# Friction on the floor plane is chaotic: EvoGym parts from itself there when an action changes in
# its last bit. Those episodes stop while it still agrees with itself to about 1e-11.
_ELSEWHERE: dict[str, dict[str, Any]] = {
    "Walker-v0": {"past the finish": (98, 1)},
    "BridgeWalker-v0": {"on the longest span": (35, 5)},
    "CaveCrawler-v0": {"under the soft roof": (37, 1), "at the low passage": (54, 1)},
    "UpStepper-v0": {"on the first stair": (16, 2), "high on the stairs": (44, 6)},
    "DownStepper-v0": {"over the first edge": (19, 10), "past the finish": (73, 1)},
    "ObstacleTraverser-v0": {"on the bumps": (53, 3)},
    "ObstacleTraverser-v1": {"on the bumps": (42, 5)},
    "Hurdler-v0": {
        "on a hurdle": (10, 2),
        "dropped on the floor plane": {"spawn": (70, 2), "steps": 23},
    },
    "PlatformJumper-v0": {"across a gap": (18, 8), "falling": (21, 2)},
    "GapJumper-v0": {"falling through a gap": (20, 5)},
    "Traverser-v0": {
        "at the edge of the pit": (14, 9),
        "on the pile": {"spawn": (22, 9), "steps": 5},
    },
    "Climber-v0": {"high in the pipe": (1, 40), "past the finish": (1, 84)},
    "Climber-v1": {"between soft walls": (1, 50)},
    "Climber-v2": {"in the bend": (3, 28), "after the bend": (12, 36)},
    "BidirectionalWalker-v0": {
        "two goals at once": {"goals": [35, 36, 45, 20]},
        "every goal at once": {"goals": [36, 35]},
        "falling onto the goals": {"spawn": (22, 3), "goals": [24, 30]},
    },
    "Jumper-v0": {"against the wall": (1, 1)},
    "Flipper-v0": {
        "off the end of the ground": {"spawn": (69, 1), "steps": 21},
        "on the floor plane": {"spawn": (75, 0), "steps": 30},
    },
    "Balancer-v0": {"off the pole": (13, 3)},
    "Balancer-v1": {"on the pole": (15, 4)},
    "AreaMaximizer-v0": {"against the wall": (2, 1)},
    "Carrier-v0": {"dropping the box": (6, 1)},
    "Carrier-v1": {"on the stairs": {"spawn": (22, 4), "places": {"package": (23, 9)}}},
    "Pusher-v0": {"against the box": (3, 1)},
    "Pusher-v1": {"against the box": (11, 1)},
    "Thrower-v0": {"against a post": (5, 1)},
    "Catcher-v0": {
        "another draw": {"seed": 1},
        "catching": {"seed": 2, "places": {"package": (23, 7)}},
    },
    "BeamToppler-v0": {"on the beam": (31, 7)},
    "BeamSlider-v0": {"on the beam": (24, 7)},
}

_RING = np.array([[3, 4, 3, 1], [2, 0, 0, 4], [4, 3, 2, 3]])
_SLAB = np.array([[3, 2, 4, 1], [4, 3, 3, 4], [1, 0, 2, 3], [3, 4, 3, 4]])
_ANCHORED = np.array([[3, 4, 3, 0], [4, 0, 4, 2], [5, 2, 3, 0]])


def _generator(*names: str) -> np.random.Generator:
    """Seeded by name, so that adding a scenario changes no other."""
    return np.random.default_rng(zlib.crc32(" ".join(names).encode()))


def _without(body: np.ndarray, *cuts: tuple[int, int]) -> np.ndarray:
    links = ep.get_full_connectivity(body)
    return links[:, [tuple(sorted(link)) not in cuts for link in links.T.tolist()]]


def _episode(
    task: str, name: str, harsh: bool = False, steps: int = STEPS, **fields: Any
) -> tuple[str, Job]:
    rng = _generator(task, name)
    if "body" not in fields:
        fields["body"] = ep.sample_robot(fields.pop("grid", ep.get_task(task).grid), rng=rng)[0]
    actuators = np.isin(fields["body"], (ep.H_ACT, ep.V_ACT)).sum()
    phases = rng.uniform(0, 2 * np.pi, actuators)
    wave = np.sin(rng.uniform(0.2, 0.5) * np.arange(steps)[:, None] + phases)
    # Harsh actions lie outside the legal range, to test the clipping. Sixty-fourths compress well.
    actions = 1.125 + np.sign(wave) if harsh else np.round(64 * (1.1 + 0.5 * wave)) / 64
    return name, Job(task=task, actions=actions, **fields)


def episodes(task: str) -> Iterator[tuple[str, Job]]:
    """Named episodes. Those called "body N" have the task's own spawn and grid, and one draw."""
    for index in range(WALKER_BODIES if task == "Walker-v0" else BODIES_A_TASK):
        yield _episode(task, f"body {index}", harsh=index % 3 == 2)
    for name, place in _ELSEWHERE.get(task, {}).items():
        yield _episode(task, name, **(place if isinstance(place, dict) else {"spawn": place}))
    if task == "Walker-v0":
        yield _episode(task, "non-square", grid=_ANCHORED.shape)
        yield _episode(task, "large", grid=(10, 10))
        yield _episode(task, "with a fixed cell", body=_ANCHORED)
        yield _episode(task, "cut ring", body=_RING, connections=_without(_RING, (1, 2)))
        yield _episode(task, "ring cut across", body=_RING, connections=_without(_RING, (4, 8)))
        yield _episode(task, "slit slab", body=_SLAB, connections=_without(_SLAB, (1, 2), (5, 6)))


def _calls(now: int, objects: list[str]) -> Iterator[list[Any]]:
    for prefix in ("", "sim."):
        yield [f"{prefix}get_time"]
        yield [f"{prefix}get_actuator_indices", "robot"]
        yield [f"{prefix}get_dim_action_space", "robot"]
        yield [f"{prefix}pos_at_time", now // 2]
        yield [f"{prefix}vel_at_time", now // 2]
    for name in ["robot", *objects]:
        for measure in ("pos", "vel", "orientation"):
            yield from ([f"object_{measure}_at_time", time, name] for time in (0, now // 2, now))
            yield [f"sim.object_{measure}_at_time", now, name]
        for measure in ("pos_com", "vel_com", "relative_pos", "ort"):
            yield [f"get_{measure}_obs", name]
    for scan in ("get_floor_obs", "get_ceil_obs"):
        yield [scan, "robot", objects, 4]
        yield [scan, "robot", objects, 4, 60]
        yield [scan, "robot", objects[-1:], 4, 60]


def readings() -> Iterator[Job]:
    """Episodes after which the accessors are read. They share the gymnasium tests' compilations."""
    cut = np.full((2, 2), ep.H_ACT)
    for task, fields in (
        ("Walker-v0", {"body": np.pad(_RING, ((1, 1), (1, 0)))}),
        ("Walker-v0", {"body": cut, "connections": _without(cut, (2, 3))}),
        ("Catcher-v0", {"body": np.array([[3, 0], [4, 3]]), "seed": 3}),
    ):
        _, job = _episode(task, "read", steps=30, kind="read", **fields)
        yield replace(job, calls=list(_calls(30, list(ep.get_task(task).worlds[0].objects))))


def _either_side(levels: np.ndarray) -> np.ndarray:
    return np.concatenate([levels - 1e-5, levels + 1e-5])


def poses() -> np.ndarray:
    """(n, 5): robot x, y and angle, item x and y, each just to one side of a round value.

    Every threshold of every task is a whole number of cells or a multiple of 15°, so these pin
    each one from both sides without knowing it.
    """
    rng = _generator("poses")
    item_xs, item_ys = (_either_side(0.1 * np.arange(-1, cells)) for cells in (23, 8))
    item = rng.permutation(np.array(list(itertools.product(item_xs, item_ys))))
    x, y = (_either_side(0.1 * np.arange(-1, cells)) for cells in (102, 90))
    angle = _either_side(np.radians(np.arange(0, 360, 15))) % (2 * np.pi)
    angle = angle[np.minimum(angle, 2 * np.pi - angle) > 1e-3]  # too near 0 for an arccos
    angle = angle[abs(angle - np.pi) > 1e-3]
    robot = [rng.permutation(np.resize(levels, len(item))) for levels in (x, y, angle)]
    return np.column_stack([*robot, item])


# No point lies on its centre, where it would have no direction.
POSED_BODY = np.array([[3, 2, 4]])
POSED_GOALS = [49, 20, 21, 35, 35, 48, 27, 40, 22, 44, 30, 38]
