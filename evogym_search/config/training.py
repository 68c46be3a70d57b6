"""The settings of train-controllers: those of a search that apply, and a group of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from omegaconf import MISSING

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.config import BUDGETS, Config, parse_config, parse_schema

_SEARCH_ONLY = (
    *BUDGETS,
    *("population", "strategy", "body", "polish", "champion", "distributed", "learner", "race"),
    *("robot", "start_from", "valid", "cases.bodies", "patch_share", "shortcuts"),
    *("population_per_gpu", "jit_breeding"),
)


@dataclass
class Training:
    """configs/train.yaml has the defaults and their meaning."""

    rounds: int = MISSING
    samples: int = MISSING
    algorithm: str = MISSING
    std: float = MISSING
    batch: int = MISSING
    held_out: int = MISSING


def refuse_search_settings(keys: Iterable[str]) -> None:
    for key in keys:
        if any(f"{key}.".startswith(f"{name}.") for name in _SEARCH_ONLY):
            raise ep.InputError(
                f"{key} is for a search. Here the bodies are the given ones, and training.rounds,"
                " training.samples and training.algorithm say how they are trained."
            )


def parse_training(*layers: dict[str, Any]) -> tuple[Config, Training]:
    own = [layer["training"] for layer in layers if "training" in layer]
    others = [{key: value for key, value in layer.items() if key != "training"} for layer in layers]
    config, training = parse_config(*others), parse_schema(Training, *own, prefix="training.")
    if config.learner:
        raise ep.InputError(
            "train-controllers tunes genes, and trains no network. For PPO on given bodies, start a"
            " search with recipe=learn start_from=BODIES race.share=1 race.bodies=N."
        )
    for name, most in ("rounds", 10**5), ("batch", 2**20), ("held_out", 10**4):
        check_number(f"training.{name}", getattr(training, name), 1, most)
    return config, training
