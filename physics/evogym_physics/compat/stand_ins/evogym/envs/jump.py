"""Jumping."""

from .._exports import exports
from ._stock import stock
from .base import *
from .base import BenchmarkBase


@stock("Jumper-v0", sight_dist=2)
class StationaryJump(BenchmarkBase): ...


__all__ = exports(globals())
