"""Controllers: from parameters and what the robot senses to actions."""

from evogym_search.controllers.base import Controller, to_action
from evogym_search.controllers.knots import Knots
from evogym_search.controllers.mlp import GlobalMlp, SharedMlp
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.controllers.policies import BodyPolicy, VoxelPolicy
from evogym_search.controllers.reflexes import Reflexes
from evogym_search.controllers.stages import Stages

LEARNED = BodyPolicy, VoxelPolicy
SENSING = Reflexes, SharedMlp, GlobalMlp, *LEARNED


def built_in(target: object) -> type[Controller] | None:
    """The class that a `_target_` names, if it is one of ours. It imports nothing."""
    ours = Oscillator, Knots, Stages, *SENSING
    module, _, name = str(target).rpartition(".")
    kind = next((kind for kind in ours if kind.__name__ == name), None)
    return kind if kind and module in ("evogym_search", __name__, kind.__module__) else None


__all__ = [
    "BodyPolicy",
    "Controller",
    "GlobalMlp",
    "Knots",
    "Oscillator",
    "Reflexes",
    "SharedMlp",
    "Stages",
    "VoxelPolicy",
    "to_action",
]
