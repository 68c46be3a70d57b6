"""Plays a learned policy with NumPy alone, in Evolution Gym or in anything with its observations.

    python player.py    # beside policy.npz and robot.npz: one episode in EvoGym, and its reward

In a loop of your own: `policy = Player.load("policy.npz")`, then `env.step(policy(observation))`.
The functions take NumPy or jax.numpy as `xp`, so that evogym-search trains and scores this code.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

POLICY_VERSION = 1
VOXEL_SENSES = 6


def gait(xp: Any, settings: Any, params: Any, step: Any, grid: tuple[int, ...]) -> Any:
    """(H, W, axes): the rhythm that the network corrects."""
    if not settings.gait:
        return xp.zeros((*grid, 1))
    wave = settings.gain * xp.sin(params["frequency"] * step + params["phase"]) + params["bias"]
    return xp.clip(wave, -1, 1).reshape(*grid, -1)


def sense(xp: Any, settings: Any, params: Any, seen: Any, before: Any, step: Any) -> Any:
    """The network's inputs, each cell's and then the whole robot's; and `before` for next time."""
    places, cells, whole = seen.corners.mean(axis=2), [], [seen.blocks, seen.points.ravel()]
    if settings.observation == "voxels":  # each scaled to about 1
        rising, falling = (
            seen.corners[:, :, a] - seen.corners[:, :, b] for a, b in ((2, 0), (1, 3))
        )
        sides = xp.stack([rising + falling, rising - falling], axis=2) / 2
        strains = 10 * xp.sqrt((sides**2).sum(axis=3)) - 1
        cells = [5 * places, 80 / settings.repeat * (places - before) * (step > 0), 3 * strains]
        angles = seen.blocks[seen.angles]  # which jump from 2 pi to 0
        whole = [xp.clip(seen.scales * seen.blocks, -2, 2), 2 * xp.sin(angles), xp.cos(angles) - 1]
    if settings.per_voxel:
        kinds = [(seen.body == code) | ((seen.body == 6) & (code > 2)) for code in (1, 2, 3, 4)]
        cells += [xp.stack(kinds, axis=2), gait(xp, settings, params, step, seen.body.shape)]
    if settings.clock:
        turn = params["frequency"] * step
        whole.append(xp.stack([xp.sin(turn), xp.cos(turn), step / seen.max_steps - 0.5]))
    if cells:
        whole.insert(0, xp.where(seen.body[..., None] > 0, xp.concatenate(cells, 2), 0).ravel())
    return xp.concatenate(whole), places


def normalised(xp: Any, settings: Any, inputs: Any, mean: Any, variance: Any) -> Any:
    if not settings.normalise:
        return inputs
    floor = 1e-2 if settings.observation == "voxels" else 1e-8
    return xp.clip((inputs - mean) / xp.sqrt(variance + floor), -10, 10)


def layers(xp: Any, settings: Any, params: Any, network: str, values: Any, first: int = 0) -> Any:
    """The network's layers from the `first` on. The last one has no activation."""
    for index in range(first, len(settings.hidden) + 1):
        if index > 0:
            values = xp.tanh(values) if settings.activation == "tanh" else xp.maximum(values, 0)
        values = values @ params[f"{network}_weights_{index}"] + params[f"{network}_biases_{index}"]
    return values


def senses_of_a_cell(settings: Any, axes: int) -> int:
    own = (4 + (axes if settings.gait else 1)) * settings.per_voxel
    return own + VOXEL_SENSES * (settings.observation == "voxels")


def actor(xp: Any, settings: Any, params: Any, inputs: Any, grid: tuple[int, ...]) -> Any:
    """(..., H, W, axes): the mean action, from (..., inputs)."""
    lead = inputs.shape[:-1]
    if not settings.per_voxel:
        return layers(xp, settings, params, "actor", inputs).reshape(*lead, *grid, -1)
    count = senses_of_a_cell(settings, params["log_std"].shape[-1])
    own = inputs[..., : grid[0] * grid[1] * count].reshape(*lead, *grid, count)
    whole = inputs[..., grid[0] * grid[1] * count :]
    near = xp.pad(own, [(0, 0)] * len(lead) + [(1, 1), (1, 1), (0, 0)])
    sides = [near[..., 2:, 1:-1, :], near[..., :-2, 1:-1, :]]
    sides += [near[..., 1:-1, 2:, :], near[..., 1:-1, :-2, :]]
    place = np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in grid), indexing="ij"), axis=2)
    of_cells, of_place, of_whole = xp.split(params["actor_weights_0"], [5 * count, 5 * count + 2])
    values = xp.concatenate([own, *sides], -1) @ of_cells + place.astype(own.dtype) @ of_place
    values += (whole @ of_whole + params["actor_biases_0"])[..., None, None, :]
    return layers(xp, settings, params, "actor", values, first=1)


def decide(xp: Any, settings: Any, params: Any, seen: Any, before: Any, step: Any) -> Any:
    """(H, W, axes) actions, and `before` for next time. Without weights, it is the gait alone."""
    signal = gait(xp, settings, params, step, seen.body.shape)
    if "log_std" in params:
        inputs, before = sense(xp, settings, params, seen, before, step)
        inputs = normalised(xp, settings, inputs, params["input_mean"], params["input_variance"])
        signal = signal + actor(xp, settings, params, inputs, seen.body.shape)
    return xp.clip(settings.action_offset + settings.action_scale * signal, 0.6, 1.6), before


class Player:
    """A function from an observation to an action. Call it once a step.

    It counts the steps, for its clock and to hold actions, so `reset` it between episodes.
    """

    def __init__(self, arrays: dict[str, Any]) -> None:
        if arrays["format_version"] > POLICY_VERSION:
            raise ValueError("this policy is newer than this player. Export both again.")
        self.arrays, self.settings = arrays, SimpleNamespace(**json.loads(str(arrays["settings"])))
        self.reset()

    @staticmethod
    def load(path: str | Path) -> Player:
        with np.load(path) as stored:
            return Player(dict(stored))

    def reset(self) -> None:
        self._step, self._before, self._action = 0, 0.0, np.zeros(0)

    def __call__(self, observation: Any) -> np.ndarray:
        own, observation = self.arrays, np.asarray(observation, float)
        if observation.shape != own["is_shape"].shape:
            raise ValueError(
                f"the observation has shape {observation.shape}. This policy is for another body"
                f" or task, whose observation has {len(own['is_shape'])} numbers."
            )
        if self._step % self.settings.repeat == 0:
            points = observation[own["is_shape"]].reshape(2, -1)
            room = int(own["most_points"])
            seen = SimpleNamespace(
                blocks=observation[~own["is_shape"]],
                points=np.pad(points, [(0, 0), (0, room)])[:, :room],
                corners=points.T[own["corners"]],
                **{name: own[name] for name in ("body", "angles", "scales", "max_steps")},
            )
            cells, self._before = decide(np, self.settings, own, seen, self._before, self._step)
            self._action = np.broadcast_to(cells, own["is_driven"].shape)[own["is_driven"]]
        self._step += 1
        return self._action.copy()


def main() -> None:
    import evogym.envs  # noqa: F401
    import gymnasium

    folder = Path(__file__).parent
    policy, (body, links) = (
        Player.load(folder / "policy.npz"),
        np.load(folder / "robot.npz").values(),
    )
    if (task := str(policy.arrays["task"])) not in gymnasium.registry:
        sys.exit(f"EvoGym has no task {task}. Use Player in an environment of your own.")
    env = gymnasium.make(task, body=body, connections=links)
    observation, rewards = env.reset()[0], []
    for _ in range(policy.arrays["max_steps"]):
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        rewards.append(float(reward))
        if terminated or truncated:
            break
    print(f"{task}: a reward of {sum(rewards):.4f} in {len(rewards)} steps")


if __name__ == "__main__":
    main()
