# @package _global_
# A thin body that grips walls, or rolls.
defaults:
  - stride
  - override /body: frame

population: 128
shortcuts:
  patience: 30
  least_gain: 0.05
