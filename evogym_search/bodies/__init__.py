"""Body encodings: from genes to a voxel grid."""

from evogym_search.bodies.cppn import CppnBody
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.bodies.fixed import FixedBody, auto
from evogym_search.bodies.grids import DirectBody, LogitBody
from evogym_search.bodies.limbs import LimbBody

__all__ = ["BodyEncoding", "CppnBody", "DirectBody", "FixedBody", "LimbBody", "LogitBody", "auto"]
