"""Controllers: from parameters and what the robot senses to actions."""

from evogym_search.controllers.base import Controller, to_action
from evogym_search.controllers.knots import Knots
from evogym_search.controllers.mlp import GlobalMlp, SharedMlp
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.controllers.reflexes import Reflexes
from evogym_search.controllers.stages import Stages

OPEN_LOOP = Oscillator, Knots, Stages
SENSING = Reflexes, SharedMlp, GlobalMlp


def built_in(target: object) -> type[Controller] | None:
    """The class that a `_target_` names, if it is one of ours. It imports nothing."""
    return next(
        (c for c in (*OPEN_LOOP, *SENSING) if target == f"evogym_search.{c.__name__}"), None
    )


__all__ = [
    "Controller",
    "GlobalMlp",
    "Knots",
    "Oscillator",
    "Reflexes",
    "SharedMlp",
    "Stages",
    "to_action",
]
