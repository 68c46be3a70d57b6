"""Stands in for `gym` before its version 0.26: `reset` gives an observation, `step` four values.

Spaces, errors and the registry are gymnasium's.
"""

import sys
from typing import Any

import numpy as np
from gymnasium import error, logger, spaces
from gymnasium.spaces import Space

from . import core, envs, utils, wrappers
from .core import ActionWrapper, Env, GoalEnv, ObservationWrapper, RewardWrapper, Wrapper
from .envs.registration import make, register, spec

__version__ = "0.21.0"

for _name, _module in list(sys.modules.items()):
    if _name.startswith(("gymnasium.spaces", "gymnasium.error", "gymnasium.logger")):
        sys.modules[_name.replace("gymnasium", "gym", 1)] = _module

# Tasks of that time declare their spaces with these, which NumPy has since dropped.
for _type in float, int, object:
    setattr(np, _type.__name__, _type)


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"the stand-in for the old gym has no {name!r}. Look for gymnasium.{name}, which goes with"
        " scripts that run without --v1."
    )
