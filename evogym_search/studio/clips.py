"""An episode for the page's player, sent while it is simulated, or as a GIF."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.config.simulator import render_config
from evogym_search.files import names
from evogym_search.studio.drawing import shape_message
from evogym_search.studio.episodes import Episode
from evogym_search.studio.wire import Message, as_base64, as_json

_MOST_POINTS = 4_000_000  # over all frames; a larger episode shows only every so many steps
_SECONDS_BETWEEN_PARTS = 0.05
_TERRAIN, _ROBOT, _ITEM = range(3)


class _Frame(NamedTuple):
    step: int
    points: np.ndarray  # (P, 2)
    reward: float  # so far
    status: ep.Status


def _as_drawn(points: np.ndarray, episode: Episode) -> np.ndarray:
    if episode.flipped_in is None:
        return points
    return points * [-1, 1] + [episode.flipped_in * ep.constants.CELL_SIZE, 0]


def _stride(episode: Episode) -> int:
    points = episode.stepper.render_info(0).moving_point_count
    return points * episode.length // _MOST_POINTS + 1


def _frames(episode: Episode) -> Iterator[_Frame]:
    def points() -> np.ndarray:
        return _as_drawn(np.nan_to_num(episode.stepper.positions()[0]), episode)

    total, stride = 0.0, _stride(episode)
    yield _Frame(0, points(), total, ep.Status.RUNNING)
    for step, action in enumerate(episode.actions, 1):
        _, reward, status, _ = episode.stepper.step(action)
        total += reward
        if status or step % stride == 0 or step == episode.length:
            yield _Frame(step, points(), total, status)
        if status:
            return


def _scene(episode: Episode) -> Message:
    info, index = episode.stepper.render_info(0), episode.stepper.world_index
    world, moving = episode.task.worlds[index], info.cell_mask & info.cell_is_dynamic
    templates = episode.task.templates[index].object_templates
    still = [world.objects[obj.name] for obj in templates if not obj.is_dynamic]
    if episode.flipped_in is not None:
        still = [obj.mirrored(episode.flipped_in) for obj in still]
    is_item = np.isin(info.cell_vertices[:, 0], info.item_point_indices)
    roles = np.where(info.cell_is_robot, _ROBOT, np.where(is_item, _ITEM, _TERRAIN))
    return {
        "task": episode.task.id,
        "length": episode.length,
        "stepSeconds": episode.step_seconds,
        "hasReward": episode.has_reward,
        "scenery": [shape_message(obj) for obj in still],
        "pointCount": info.moving_point_count,
        "robotPoints": info.robot_point_indices,
        "corners": as_base64(info.cell_vertices[moving], "<i4"),
        "codes": as_base64(info.cell_types[moving], "u1"),
        "roles": as_base64(roles[moving], "u1"),
        "outerSides": as_base64(info.surface_edge_mask[moving], "u1"),
    }


def _part(frames: list[_Frame]) -> bytes:
    steps, points, rewards, statuses = zip(*frames, strict=True)
    in_cells = as_base64(np.stack(points) / ep.constants.CELL_SIZE, "<f4")
    status = statuses[-1].name.lower()
    return as_json({"steps": steps, "points": in_cells, "rewards": rewards, "status": status})


def stream(episode: Episode) -> Iterator[bytes]:
    """Lines of JSON: the scene, and then the frames, some at a time."""
    yield as_json(_scene(episode))
    waiting, sent_at = [], time.monotonic()
    for frame in _frames(episode):
        waiting.append(frame)
        if time.monotonic() - sent_at > _SECONDS_BETWEEN_PARTS:
            yield _part(waiting)
            waiting, sent_at = [], time.monotonic()
    if waiting:
        yield _part(waiting)


def gif(episode: Episode, scratch: Path) -> bytes:
    info, config = episode.stepper.render_info(0), render_config(episode.render)
    info = info._replace(static_point_positions=_as_drawn(info.static_point_positions, episode))
    frame_seconds = (config.sim_time_per_step or episode.step_seconds) * _stride(episode)
    points, path = np.stack([frame.points for frame in _frames(episode)]), scratch / names.GIF
    ep.save_animation(points, info, path, replace(config, sim_time_per_step=frame_seconds))
    return path.read_bytes()
