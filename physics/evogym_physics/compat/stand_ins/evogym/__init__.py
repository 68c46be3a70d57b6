"""Stands in for the package `evogym` 2.0.0, on the simulator of evogym_physics."""

from ._exports import exports
from .sim import EvoSim
from .utils import *
from .viewer import EvoViewer
from .world import EvoWorld, WorldObject

__all__ = exports(globals())
