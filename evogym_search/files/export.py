"""A champion as the files that EvoGym reads."""

from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.files.champion import Champion


def export(champion: Champion, folder: str | Path, *, force: bool = False) -> list[Path]:
    """Writes robot.npz, world.json (with the robot in place) and actions.npy, and lists them."""
    scene = champion.scene()
    if scene.grid.max() > ep.FIXED:
        raise ep.InputError(
            "the robot or its world has contractile or slope cells, which EvoGym lacks."
            " Share champion.npz instead."
        )
    paths = robot, world, actions = [
        Path(folder, n) for n in ("robot.npz", "world.json", "actions.npy")
    ]
    for path in paths:
        if path.exists() and not force:
            raise ep.InputError(f"{path} exists. Give another folder, or --force to replace it.")
    with ep.storage.replacing(robot) as stream:
        np.savez(stream, champion.body, champion.connections)
    scene.to_json(world)
    with ep.storage.replacing(actions) as stream:
        np.save(stream, champion.actions)
    return paths
