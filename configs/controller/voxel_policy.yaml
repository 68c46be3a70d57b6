defaults:
  - body_policy
  - _self_

_target_: evogym_search.VoxelPolicy
hidden: [32, 32]
normalise: false  # what a cell's inputs are like depends on the body
