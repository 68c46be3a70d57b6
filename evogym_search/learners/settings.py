"""The keys under `learner`. configs/learner/ppo.yaml has the defaults and their meaning."""

from dataclasses import dataclass

import evogym_physics as ep
from evogym_search.checks import check_choice, check_number

_MOST_DECISIONS = 2**22  # in one update, all of which are in memory
_COUNTS = {
    "steps": 10**12,
    "envs": 2**16,
    "decisions": 2**16,
    "epochs": 1000,
    "minibatch": _MOST_DECISIONS,
    "log_every": 10**6,
}
_RANGES = {
    "rate": (0, 1),
    "final_rate": (0, 1),
    "adam_epsilon": (1e-12, 1),
    "max_gradient_norm": (1e-9, 1e9),
    "clip": (1e-6, 1e9),
    "value_weight": (0, 1e9),
    "entropy_weight": (0, 1e9),
    "discount": (0, 1),
    "gae_lambda": (0, 1),
    "daring": (0, 1),
    "initial_log_std": (-10, 10),
    "output_gain": (0, 100),
    "jitter": (0, 1),
}


@dataclass(kw_only=True)
class PpoSettings:
    steps: int
    inherit: str
    envs: int
    decisions: int
    epochs: int
    minibatch: int
    rate: float
    final_rate: float
    decay_steps: int | None
    adam_epsilon: float
    max_gradient_norm: float
    clip: float
    clip_value: bool
    value_weight: float
    entropy_weight: float
    discount: float
    gae_lambda: float
    bootstrap: bool
    daring: float
    normalise_rewards: bool
    initial_log_std: float
    final_log_std: float | None
    output_gain: float
    jitter: float
    precision: str
    log_every: int
    keep_best: bool
    patience: int = 0

    def __post_init__(self) -> None:
        counts = _COUNTS | ({} if self.decay_steps is None else {"decay_steps": 10**18})
        for name, most in counts.items():
            check_number(f"learner.{name}", getattr(self, name), 1, most, whole=True)
        for name, (low, high) in _RANGES.items():
            check_number(f"learner.{name}", getattr(self, name), low, high)
        check_number("learner.patience", self.patience, 0, 10**5, whole=True)
        if self.final_log_std is not None:
            check_number("learner.final_log_std", self.final_log_std, -10, 10)
        check_choice("learner.inherit", self.inherit, ("none", "parent", "shared"))
        check_choice("learner.precision", self.precision, ("fast", "float32", "float64"))
        rollout = self.envs * self.decisions
        if rollout > _MOST_DECISIONS:
            raise ep.InputError(
                f"learner.envs × learner.decisions is {rollout:,}. Give up to {_MOST_DECISIONS:,}."
            )
        if rollout % self.minibatch:
            raise ep.InputError(
                f"learner.minibatch is {self.minibatch}, which does not divide the {rollout}"
                " decisions of an update (learner.envs × learner.decisions). Give one that does."
            )
        if self.keep_best and self.inherit == "shared":
            raise ep.InputError(
                "learner.keep_best gives each body its own best policy, and learner.inherit=shared"
                " one for all. Leave one out."
            )
