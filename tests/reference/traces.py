"""Reads the traces that scripts/record_reference.py recorded from the official EvoGym."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

FORMAT_VERSION = 1


class Trace(NamedTuple):
    """One episode of T steps. Only its last step can have terminated."""

    task: str
    name: str
    body: np.ndarray
    connections: np.ndarray | None
    spawn: tuple[int, int]
    places: dict  # the lower left cell of every other object
    goals: list | None  # BidirectionalWalker-v0's, in cells
    actions: np.ndarray  # (T, actuators)
    rewards: np.ndarray  # (T,)
    observations: np.ndarray  # (T + 1, size), from the reset on
    terminated: bool
    unstable: bool
    position_steps: list
    positions: np.ndarray  # (kept steps, points, 2): the robot, then moving objects by name

    @property
    def is_plain(self):
        """Whether it has the task's own spawn and grid. A task's plain traces share one draw."""
        return self.name.startswith("body ")

    def __str__(self):
        return f"{self.task} {self.name}"


@cache
def read(name):
    """The header and the arrays of a task's file, or of "poses"."""
    with np.load(Path(__file__).with_name(f"{name}.npz")) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").item())
    assert header["format_version"] == FORMAT_VERSION, "run scripts/record_reference.py again"
    return header, arrays


def _unpack(packed, unit):
    folded = np.ascontiguousarray(packed.T).view("<i8")[..., 0]
    return np.cumsum((folded >> 1) ^ -(folded & 1), axis=0) * unit


def traces_of(task):
    header, arrays = read(task)

    def trace(name, body, connections, spawn, **others):
        return Trace(
            task=task,
            name=name,
            body=np.array(body),
            connections=connections and np.array(connections),
            spawn=tuple(spawn),
            actions=arrays[f"{name}/actions"],
            rewards=arrays[f"{name}/rewards"],
            observations=_unpack(arrays[f"{name}/observations"], header["observation_unit"]),
            positions=arrays[f"{name}/positions"],
            **others,
        )

    return [trace(**episode) for episode in header["episodes"]]


def plain_traces_of(task):
    return [trace for trace in traces_of(task) if trace.is_plain]
