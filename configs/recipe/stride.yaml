# @package _global_
# One steady gait. The other recipes, but for plain, build on this one.
defaults:
  - override /strategy: islands

population: 64
patch_share: 0.8
finish_bonus: 2.0
cases:
  noise: 1.0e-13  # acts like rounding errors, so that what survives it replays in EvoGym
shortcuts:
  patience: 60
  share: 0.9
