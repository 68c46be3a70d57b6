"""Controllers: from parameters and what the robot senses to actions."""

from evogym_search.controllers.base import Controller, to_action
from evogym_search.controllers.knots import Knots
from evogym_search.controllers.mlp import GlobalMlp, SharedMlp
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.controllers.reflexes import Reflexes
from evogym_search.controllers.stages import Stages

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
