# @package _global_
# As finale, from a start that moves in every generation.
defaults:
  - finale

cases:
  jitter: 0.001
  noise: 0.0
