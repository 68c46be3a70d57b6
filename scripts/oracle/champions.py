"""Reads a champion.npz, and checks all of it that a replay depends on."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from oracle.client import Job

FORMAT_VERSION = 1


class Champion(NamedTuple):
    task: str
    reward: float
    steps: int
    finished: bool
    final_centre: np.ndarray | None
    changed_constants: list[str]  # those that are not EvoGym's
    job: Job  # without a task if EvoGym has none like it


def _arrays(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file():
        raise ep.InputError("there is no such file. Give a champion.npz or a run folder.")
    try:
        if zipfile.is_zipfile(path):
            with np.load(path) as archive:
                return {key: np.asarray(value) for key, value in archive.items()}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        pass
    raise ep.InputError("it is not an .npz of plain arrays: it may be truncated or pickled.")


def _entry(arrays: dict[str, np.ndarray], key: str, kinds: str, *shape: int | None) -> Any:
    """The array under `key`, or its value if it is a scalar. None in the shape is any length."""
    if key not in arrays:
        raise ep.InputError(f"it has no {key!r}. Give a champion.npz that evogym-search wrote.")
    array = arrays[key]
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if array.dtype.kind not in kinds or not fits:
        wanted = "text" if kinds == "U" else f"numbers of shape {shape}".replace("None", "any")
        raise ep.InputError(f"{key!r} is {array.dtype} of shape {array.shape}, not {wanted}.")
    return array if shape else array.item()


def _document(arrays: dict[str, np.ndarray], key: str) -> dict[str, Any]:
    try:
        document = json.loads(_entry(arrays, key, "U"))
    except json.JSONDecodeError:
        document = None
    if not isinstance(document, dict):
        raise ep.InputError(f"{key!r} is not a JSON object.")
    return document


def _is_evogyms(task: str, world: ep.EvoWorld) -> bool:
    def objects(world: ep.EvoWorld) -> dict[str, Any]:
        return {
            name: (obj.pos, obj.get_structure().tolist(), obj.get_connections().size)
            for name, obj in world.objects.items()
        }

    return task in ep.TASK_IDS and objects(world) in map(objects, ep.get_task(task).worlds)


def _goals(arrays: dict[str, np.ndarray]) -> list[int]:
    x = _entry(arrays, "task_memory/x", "f", None)
    total = _entry(arrays, "task_memory/total", "iu")
    if not (1 <= total <= len(x) and np.isfinite(x[:total]).all()):
        raise ep.InputError(f"'task_memory/x' does not hold the {total} goals that it should.")
    return np.rint(x[:total] / ep.constants.CELL_SIZE).astype(int).tolist()


def _champion(arrays: dict[str, np.ndarray]) -> Champion:
    if (version := _entry(arrays, "format_version", "iu")) != FORMAT_VERSION:
        raise ep.InputError(f"its format is {version}, and this script reads {FORMAT_VERSION}.")
    task, steps = _entry(arrays, "task", "U"), _entry(arrays, "steps", "iu")
    connections = _entry(arrays, "connections", "iuf", 2, None)
    # EvoGym crashes on a body in two pieces.
    body = ep.check_body(_entry(arrays, "body", "iuf", None, None), connections)
    if body.max() > ep.FIXED:
        raise ep.InputError(f"the body has cells of type {body.max()}, which EvoGym lacks.")
    actuators = int(np.isin(body, (ep.H_ACT, ep.V_ACT)).sum())
    actions = _entry(arrays, "actions", "iuf", None, actuators)
    if not 1 <= steps <= len(actions):
        raise ep.InputError(f"it took {steps} steps, and holds actions for {len(actions)}.")

    world = ep.EvoWorld.from_json_dict(_document(arrays, "world"))
    if world.grid.max() > ep.FIXED:
        raise ep.InputError(f"the world has cells of type {world.grid.max()}, which EvoGym lacks.")
    x, y = _entry(arrays, "spawn", "iu", 2).tolist()
    world.copy().add_from_array("the champion", body, x, y, connections)  # refuses an overlap
    scene: dict[str, Any]
    if is_evogyms := _is_evogyms(task, world):
        scene = {"task": task, "places": {name: obj.pos for name, obj in world.objects.items()}}
        scene["goals"] = _goals(arrays) if ep.get_task(task).memory else None
    else:
        scene = {"world": json.dumps(world.in_pieces().to_json_dict())}
    has_centre = "final_centre" in arrays or not is_evogyms

    constants, evogyms = _document(arrays, "constants"), ep.evogym_physics_constants()._asdict()
    return Champion(
        task=task,
        reward=float(_entry(arrays, "reward", "iuf")),
        steps=steps,
        finished=bool(_entry(arrays, "finished", "biu")),
        final_centre=_entry(arrays, "final_centre", "f", 2) if has_centre else None,
        changed_constants=[name for name, value in constants.items() if evogyms.get(name) != value],
        job=Job(
            body=body,
            connections=connections.astype(int),
            spawn=(x, y),
            actions=actions[:steps].astype(float),
            **scene,
        ),
    )


def read_champion(path: Path) -> Champion:
    """Raises InputError, naming the file, for anything that cannot be replayed."""
    try:
        return _champion(_arrays(path))
    except ep.InputError as error:
        raise ep.InputError(f"{path}: {error}") from None
