"""Whether scripts are written for EvoGym 1, and the environment library that goes with that."""

import os
from importlib import import_module
from typing import Any

from evogym_physics.compat.startup.sitecustomize import VERSION_VARIABLE

IS_V1 = os.environ.get(VERSION_VARIABLE) == "1"

gym: Any = import_module("gym" if IS_V1 else "gymnasium")
