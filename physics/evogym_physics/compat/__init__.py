"""EvoGym's and jax-evogym's own spellings, on top of ours. Nothing of ours imports them."""

from evogym_physics.compat.installing import install

__all__ = ["install"]
