"""Body encodings: from genes to a voxel grid."""

from evogym_search.bodies.cppn import CppnBody
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.bodies.fixed import FixedBody, auto
from evogym_search.bodies.grids import DirectBody, LogitBody

__all__ = ["BodyEncoding", "CppnBody", "DirectBody", "FixedBody", "LogitBody", "auto"]
