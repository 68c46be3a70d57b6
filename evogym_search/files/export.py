"""A champion as the files that EvoGym reads."""

from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.files.champion import Champion

_ROBOT = "robot.npz"


def _free_paths(grid: np.ndarray, folder: str | Path, names: list[str], force: bool) -> list[Path]:
    if grid.max() > ep.FIXED:
        raise ep.InputError(
            "the robot or its world has contractile or slope cells, which EvoGym lacks."
            " Share champion.npz instead."
        )
    paths = [Path(folder, name) for name in names]
    for path in paths:
        if path.exists() and not force:
            raise ep.InputError(f"{path} exists. Give another folder, or --force to replace it.")
    return paths


def export_body(body: np.ndarray, folder: Path, *, force: bool) -> Path:
    (robot,) = _free_paths(body, folder, [_ROBOT], force)
    with ep.storage.replacing(robot) as stream:
        np.savez(stream, body, ep.get_full_connectivity(body))
    return robot


def export(champion: Champion, folder: str | Path, *, force: bool = False) -> list[Path]:
    """Writes robot.npz, world.json (with the robot in place) and actions.npy, and lists them."""
    scene, names = champion.scene(), [_ROBOT, "world.json", "actions.npy"]
    paths = robot, world, actions = _free_paths(scene.grid, folder, names, force)
    with ep.storage.replacing(robot) as stream:
        np.savez(stream, champion.body, champion.connections)
    scene.to_json(world)
    with ep.storage.replacing(actions) as stream:
        np.save(stream, champion.actions)
    return paths
