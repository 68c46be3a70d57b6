# Stick figures that are more than one stick, which hops well enough to mislead a search.
defaults:
  - limbs
  - _self_

min_voxels: 11
