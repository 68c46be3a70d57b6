"""A champion as the files that EvoGym reads."""

import json
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.files.champion import Champion
from evogym_search.files.policies import player_source

_ROBOT = "robot.npz"


def check_exportable(grid: np.ndarray) -> None:
    if grid.max() > ep.FIXED:
        raise ep.InputError(
            "the robot or its world has contractile or slope cells, which EvoGym lacks."
            " Share champion.npz instead."
        )


def _free_paths(grid: np.ndarray, folder: str | Path, names: list[str], force: bool) -> list[Path]:
    check_exportable(grid)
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
    """Writes robot.npz, world.json (with the robot in place) and actions.npy, and lists them.

    An object in several pieces becomes an object for each, since EvoGym would leave it out.
    For a learned policy it adds policy.npz, and player.py, which runs that with NumPy alone.
    """
    scene, names = champion.scene(), [_ROBOT, "world.json", "actions.npy"]
    policy = champion.policy() if champion.reading else None
    paths = _free_paths(
        scene.grid, folder, names + ["policy.npz", "player.py"] * bool(policy), force
    )
    robot, world, actions = paths[:3]
    document = scene.to_json_dict(for_evogym=True)
    with ep.storage.replacing(robot) as stream:
        np.savez(stream, champion.body, champion.connections)
    with ep.storage.replacing(world) as stream:
        stream.write(json.dumps(document).encode() + b"\n")
    with ep.storage.replacing(actions) as stream:
        np.save(stream, champion.actions)
    if policy:
        ep.storage.write_arrays(paths[3], policy.arrays)
        with ep.storage.replacing(paths[4]) as stream:
            stream.write(player_source())
    return paths
