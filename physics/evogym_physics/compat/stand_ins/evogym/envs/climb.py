"""Climbing."""

from .._exports import exports
from ._stock import observing_as, stock
from .base import *
from .base import BenchmarkBase


@observing_as("Climber-v0")
class ClimbBase(BenchmarkBase): ...


@stock("Climber-v0")
class Climb0(ClimbBase): ...


@stock("Climber-v1")
class Climb1(ClimbBase): ...


@stock("Climber-v2", sight_dist=3)
class Climb2(ClimbBase): ...


__all__ = exports(globals())
