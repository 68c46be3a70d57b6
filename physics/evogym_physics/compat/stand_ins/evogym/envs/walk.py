"""Walking."""

from .._exports import exports
from ._stock import stock
from .base import *
from .base import BenchmarkBase


@stock("Walker-v0")
class WalkingFlat(BenchmarkBase): ...


@stock("BridgeWalker-v0")
class SoftBridge(BenchmarkBase): ...


@stock("CaveCrawler-v0", sight_dist=5)
class Duck(BenchmarkBase): ...


__all__ = exports(globals())
