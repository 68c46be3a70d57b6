"""At the reset, ties decide what a scan sees. test_tasks.py has them in float64."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics import gym
from physics.parity.comparison import ANGLE_NOISE

RECORDED = Path(__file__).parents[1] / "compat/scripts/06_first_observation.want.json"
BODIES = np.array(
    [
        np.full((5, 5), 3),
        [[3, 3, 3, 3, 3], [4, 2, 1, 2, 4], [4, 3, 0, 3, 4], [4, 0, 0, 0, 4], [1, 0, 0, 0, 1]],
        [[0, 4, 0, 0, 0], [2, 4, 0, 0, 0], [1, 4, 3, 0, 0], [3, 3, 3, 2, 0], [4, 0, 3, 3, 1]],
    ]
)


def first_in_float32(task_id):
    with jax.enable_x64(False):
        batch = ep.make_batch(task_id, BODIES, precision="float32")
        observations, masks = jax.device_get((batch.reset()[0], batch.observation_mask))
    return [observation[mask] for observation, mask in zip(observations, masks, strict=True)]


def test_float32_sees_the_stairs_as_evogym_does(native):
    recorded = json.loads(RECORDED.read_text())
    for name, ours in zip(("block", "arch", "boot"), first_in_float32("UpStepper-v0"), strict=True):
        assert ours == pytest.approx(recorded[f"UpStepper-v0 {name}"], abs=ANGLE_NOISE)


def test_float32_sees_a_soft_cave_as_the_exact_arithmetic_does(native):
    for body, ours in zip(BODIES, first_in_float32("CaveCrawler-v0"), strict=True):
        assert ours == pytest.approx(gym.make("CaveCrawler-v0", body=body).reset()[0], abs=1e-6)
