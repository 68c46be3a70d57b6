"""A policy that Stable-Baselines3 trained, as a champion."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.experiment.scoring import build_controller, build_scorer
from evogym_search.experiment.tasks import build_task
from evogym_search.files.champion import Champion
from evogym_search.files.policies import read_sb3, with_sb3_weights
from evogym_search.learners.networks import fresh_policy
from evogym_search.run import identity, rescoring
from evogym_search.run.final import record_champion
from evogym_search.user_code import errors_blamed_on

_OF_THE_POLICY = "activation", "repeat", "action_offset", "action_scale"
SETTINGS = ("robot", *rescoring.SETTINGS, *(f"controller.{name}" for name in _OF_THE_POLICY))


def import_policy(
    weights: str | Path | Mapping[str, Any], choices: list[str], changes: dict[str, Any]
) -> Champion:
    """`choices` are Hydra's, such as task=Carrier-v0."""
    keys = [word.partition("=")[0] for word in choices] + list(trees.flatten(changes))
    for key in (key.replace("/", ".") for key in keys):
        if key not in SETTINGS and key.partition(".")[0] not in SETTINGS:
            raise ep.InputError(f"an import has no {key}. It takes {', '.join(SETTINGS)}.")
    arrays, implied = read_sb3(weights)
    composed = compose([*choices, "recipe=plain", "controller=paper_policy"])
    given = parse_config(composed, {"controller": implied | {"action_offset": 0.0}}, changes)
    config, inputs = identity.pinned(given)
    with ep.use_precision(config.exact_precision), errors_blamed_on(config.code_sha256 or {}):
        task, robot = build_task(config, inputs)
        if robot is None:
            raise ep.InputError("a policy is for one body. Name its file with robot=FILE.")
        policy, rng = build_controller(config.controller, task), np.random.default_rng(config.seed)
        assert isinstance(policy, LearnedPolicy)
        fresh = fresh_policy(rng, policy, policy.blank(robot.body.shape), *robot, 0, 0)
        params = with_sb3_weights(fresh, arrays, policy, *robot)
        params |= trees.take(policy.sample(1, robot.body.shape, rng), 0)
        return record_champion(
            build_scorer(config, inputs, task, robot, policy), robot.body, params, (0, 0), 0
        )
