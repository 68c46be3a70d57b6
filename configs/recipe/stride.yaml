# @package _global_
# One steady gait.
defaults:
  - override /strategy: islands

population: 64
patch_share: 0.8
cases:
  noise: 1.0e-13  # acts like rounding errors, so that what survives it replays in EvoGym
shortcuts:
  patience: 60
  share: 0.9
